use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::Serialize;
use serde_json::{json, Value};

use crate::connection::Connection;
use crate::inbox::Inboxes;
use crate::protocol::{InitializeParams, InitializeResult, SessionResumeParams};
use crate::{Error, Result};

const HEALTHY_AFTER: Duration = Duration::from_secs(10);

pub struct Options {
    pub initialize: InitializeParams,
    /// The wait before each try to replace a server that has ended. With none, its end is an error.
    pub restart_delays: Vec<Duration>,
    /// Gets each line that the server writes to stderr.
    pub on_log: fn(&str),
}

impl Default for Options {
    fn default() -> Self {
        let restart_delays = [100, 500, 1000, 2000, 5000, 10_000, 30_000].map(Duration::from_millis).into();
        Self { initialize: InitializeParams::default(), restart_delays, on_log: |_| {} }
    }
}

/// Runs a hostler server. If it ends, the next call or a waiting stream starts another.
///
/// Calls block. Clones share the server and may call from any thread; it stops when the last is dropped.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    options: Options,
    server: Mutex<Server>,
    inboxes: Arc<Inboxes>,
    running_sessions: Mutex<BTreeSet<String>>,
    /// The tools that this client lent, by session. Each new server is given them again.
    tools: Mutex<BTreeMap<String, Value>>,
    closed: Mutex<bool>,
    closing: Condvar,
}

struct Server {
    command: Command,
    connection: Arc<Connection>,
    info: InitializeResult,
    failed_starts: usize,
}

impl Client {
    /// `command` is any command with a server on its stdio, such as `ssh host hostler serve`.
    pub fn start(mut command: Command, options: Options) -> Result<Self> {
        let inboxes = Arc::default();
        let (connection, info) = connect(&mut command, &options, &inboxes)?;
        let server = Mutex::new(Server { command, connection, info, failed_starts: 0 });
        Ok(Self(Arc::new(Shared {
            options,
            server,
            inboxes,
            running_sessions: Mutex::default(),
            tools: Mutex::default(),
            closed: false.into(),
            closing: Condvar::new(),
        })))
    }

    /// The present server's answer to `initialize`.
    pub fn info(&self) -> InitializeResult {
        self.0.server.lock().unwrap().info.clone()
    }

    /// The process id of the server command.
    pub fn pid(&self) -> u32 {
        self.0.server.lock().unwrap().connection.pid
    }

    /// Calls a method by name, such as one of a later server.
    pub fn call<R: DeserializeOwned>(&self, method: &str, params: &impl Serialize) -> Result<R> {
        let connection = self.connection()?;
        if method == "shutdown" {
            self.mark_closed();
        }
        let params = serde_json::to_value(params)?;
        let named = params["session_id"].as_str();
        // Noted before the answer, since a server can take the prompt and die without giving one.
        if matches!(method, "session/resume" | "session/compact" | "turn/start" | "turn/steer") {
            self.0.running_sessions.lock().unwrap().extend(named.map(String::from));
        }
        let result: Value = connection.call(method, &params)?;
        self.note_tools(method, &params, &result);
        let mut running = self.0.running_sessions.lock().unwrap();
        match method {
            "session/spawn" | "session/fork" => {
                running.extend(result["session"]["session_id"].as_str().map(String::from))
            }
            "session/stop" | "session/delete" | "session/launch" => running.retain(|id| Some(id.as_str()) != named),
            _ => {}
        }
        if matches!(method, "session/resume" | "events/subscribe" | "session/delete" | "agent/delete") {
            self.0.inboxes.wake_events(named); // These move or end a subscription.
        }
        Ok(serde_json::from_value(result)?)
    }

    /// Stops the server, which interrupts the turns that are not detached, and waits until it has gone. The streams end.
    pub fn close(&self) {
        self.mark_closed();
        self.0.inboxes.wake_all();
        self.0.server.lock().unwrap().connection.close();
    }

    pub(crate) fn inboxes(&self) -> &Inboxes {
        &self.0.inboxes
    }

    /// The open connection, to a new server if need be.
    pub(crate) fn connection(&self) -> Result<Arc<Connection>> {
        let mut server = self.0.server.lock().unwrap();
        self.refuse_if_closed()?;
        if !server.connection.is_open() {
            self.restart(&mut server)?;
        }
        Ok(server.connection.clone())
    }

    fn note_tools(&self, method: &str, params: &Value, result: &Value) {
        let given = match method {
            "session/spawn" => params.get("tools"),
            "session/update" => params["patch"].get("tools"),
            _ => None,
        };
        let mut lent = self.0.tools.lock().unwrap();
        if let (Some(tools), Some(id)) = (given, result["session"]["session_id"].as_str()) {
            lent.insert(id.to_owned(), tools.clone());
        } else if let ("session/delete", Some(id)) = (method, params["session_id"].as_str()) {
            lent.remove(id);
        }
    }

    fn restart(&self, server: &mut Server) -> Result<()> {
        if server.connection.started.elapsed() > HEALTHY_AFTER {
            server.failed_starts = 0;
        }
        let mut reason = server.connection.disconnected();
        for delay in &self.0.options.restart_delays[server.failed_starts..] {
            server.failed_starts += 1;
            drop(self.0.closing.wait_timeout_while(self.0.closed.lock().unwrap(), *delay, |closed| !*closed));
            self.refuse_if_closed()?;
            match connect(&mut server.command, &self.0.options, &self.0.inboxes) {
                Ok((connection, info)) => {
                    self.resume_sessions(&connection);
                    (server.connection, server.info) = (connection, info);
                    return Ok(());
                }
                Err(error) => reason = error,
            }
        }
        Err(reason)
    }

    /// Resuming ends the turn that the last server left open, and runs the queued ones, which may need the tools.
    fn resume_sessions(&self, connection: &Connection) {
        self.0.running_sessions.lock().unwrap().retain(|id| {
            let tools = self.0.tools.lock().unwrap().get(id).cloned();
            let lent = tools.map_or(Ok(Value::Null), |tools| {
                connection.call("session/update", &json!({"session_id": id, "patch": {"tools": tools}}))
            });
            match lent.and_then(|_| connection.call::<Value>("session/resume", &SessionResumeParams::new(id))) {
                Err(Error::Refused { message, .. }) => {
                    (self.0.options.on_log)(&format!("Session {id} was not resumed: {message}"));
                    false
                }
                _ => true,
            }
        });
    }

    fn mark_closed(&self) {
        *self.0.closed.lock().unwrap() = true;
        self.0.closing.notify_all();
    }

    fn refuse_if_closed(&self) -> Result<()> {
        if *self.0.closed.lock().unwrap() {
            return Err(Error::Closed);
        }
        Ok(())
    }
}

fn connect(
    command: &mut Command,
    options: &Options,
    inboxes: &Arc<Inboxes>,
) -> Result<(Arc<Connection>, InitializeResult)> {
    let connection = Connection::open(command, options.on_log, inboxes.clone())?;
    let info = connection.call("initialize", &options.initialize)?;
    Ok((Arc::new(connection), info))
}
