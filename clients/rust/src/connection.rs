//! One server process: JSON-RPC on its stdio, a message a line.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{channel, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{json, Value};

use crate::inbox::Inboxes;
use crate::protocol::{error_codes, ErrorData, ErrorType, MAX_MESSAGE_BYTES, MAX_NESTING};
use crate::{Error, Result};

const STDERR_TAIL_LINES: usize = 20;
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
const DRAIN_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default)]
    result: Value,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i64,
    message: String,
    #[serde(default)]
    data: Value,
}

/// What the reading threads share with the callers.
struct Shared {
    /// The calls that wait for an answer, or `None` once the server has ended.
    pending: Mutex<Option<HashMap<u64, Sender<Message>>>>,
    stderr_tail: Mutex<VecDeque<String>>,
    on_log: fn(&str),
}

pub(crate) struct Connection {
    pub pid: u32,
    pub started: Instant,
    child: Mutex<Child>,
    stdin: Mutex<Option<ChildStdin>>,
    next_id: AtomicU64,
    shared: Arc<Shared>,
}

impl Connection {
    pub fn open(command: &mut Command, on_log: fn(&str), inboxes: Arc<Inboxes>) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = spawned.map_err(|cause| Error::Spawn { program, cause })?;
        let (stdout, stderr) = (child.stdout.take().expect("piped"), child.stderr.take().expect("piped"));
        let shared =
            Arc::new(Shared { pending: Mutex::new(Some(HashMap::new())), stderr_tail: Mutex::default(), on_log });

        let (logging, logged) = channel::<()>();
        let (logger, reader) = (shared.clone(), shared.clone());
        thread::spawn(move || {
            lines(stderr).for_each(|line| logger.log(&line));
            drop(logging);
        });
        thread::spawn(move || {
            lines(stdout).for_each(|line| reader.receive(&line, &inboxes));
            // The end of stderr explains the exit. A leftover process, such as ssh's master, can hold the pipe open.
            let _ = logged.recv_timeout(DRAIN_PATIENCE);
            reader.pending.lock().unwrap().take();
            inboxes.wake_all();
        });
        Ok(Self {
            pid: child.id(),
            started: Instant::now(),
            stdin: Mutex::new(child.stdin.take()),
            child: Mutex::new(child),
            next_id: AtomicU64::new(1),
            shared,
        })
    }

    pub fn is_open(&self) -> bool {
        self.shared.pending.lock().unwrap().is_some()
    }

    pub fn disconnected(&self) -> Error {
        Error::Disconnected { stderr_tail: self.shared.stderr_tail.lock().unwrap().make_contiguous().join("\n") }
    }

    pub fn call<R: DeserializeOwned>(&self, method: &str, params: &impl Serialize) -> Result<R> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let params = serde_json::to_value(params)?;
        let line = encode(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        let (sender, answer) = channel();
        self.shared.pending.lock().unwrap().as_mut().ok_or_else(|| self.disconnected())?.insert(id, sender);
        if let Some(stdin) = self.stdin.lock().unwrap().as_mut() {
            let _ = stdin.write_all(&line); // A broken pipe is reported as the end that follows it.
        }
        let answer = answer.recv().map_err(|_| self.disconnected())?;
        match answer.error {
            Some(Refusal { code, message, data }) => {
                Err(Error::Refused { code, message, data: serde_json::from_value(data).ok() })
            }
            None => Ok(serde_json::from_value(answer.result)?),
        }
    }

    /// Closes its stdin, on which a server stops by itself, and kills one that does not.
    pub fn close(&self) {
        let deadline = Instant::now() + EXIT_PATIENCE;
        let mut child = self.child.lock().unwrap();
        while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
            // A call that is stuck writing to a hung server holds this lock.
            if let Ok(mut stdin) = self.stdin.try_lock() {
                stdin.take();
            }
            thread::sleep(Duration::from_millis(10));
        }
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

impl Shared {
    fn receive(&self, line: &[u8], inboxes: &Inboxes) {
        match serde_json::from_slice(line) {
            Ok(Message { method: Some(method), params, .. }) => inboxes.deliver(&method, params),
            Ok(answer @ Message { id: Some(id), .. }) => {
                if let Some(call) = self.pending.lock().unwrap().as_mut().and_then(|calls| calls.remove(&id)) {
                    let _ = call.send(answer);
                }
            }
            _ => self.log(line), // Such as the greeting of a remote shell.
        }
    }

    fn log(&self, line: &[u8]) {
        let text = String::from_utf8_lossy(line).into_owned();
        (self.on_log)(&text);
        let mut tail = self.stderr_tail.lock().unwrap();
        if tail.len() == STDERR_TAIL_LINES {
            tail.pop_front();
        }
        tail.push_back(text);
    }
}

fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    BufReader::new(pipe).split(b'\n').map_while(std::io::Result::ok)
}

fn encode(request: &Value) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(request)?;
    // The server cannot read the id of such a request, so its refusal would match no call.
    if line.len() > MAX_MESSAGE_BYTES || nests_deeper(request, MAX_NESTING) {
        return Err(Error::Refused {
            code: error_codes::TOO_LARGE,
            message: format!("A request may have at most {MAX_MESSAGE_BYTES} bytes and {MAX_NESTING} levels."),
            data: Some(Box::new(ErrorData::new(ErrorType::TooLarge))),
        });
    }
    line.push(b'\n');
    Ok(line)
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| nests_deeper(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|field| nests_deeper(field, levels - 1)),
        _ => false,
    }
}
