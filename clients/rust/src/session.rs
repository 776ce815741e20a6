//! One session: runs its turns, and answers their approvals and tool calls.

use std::collections::hash_map::RandomState;
use std::hash::{BuildHasher, Hasher};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;
use std::thread;

use serde::de::DeserializeOwned;
use serde::Serialize;
use serde_json::{from_value, json, to_value};

use crate::protocol::*;
use crate::{Client, Error, Options, Result, RunError, RunResult, Tool};

const NOBODY_TO_ASK: &str = "Nobody can be asked. Go on without this, or say what you need.";

/// Its argument is filled in as a denial. Set `decision`, and `message` or `answers` where they apply.
pub type OnApproval = Arc<dyn Fn(&ApprovalRequested, &mut ApprovalRespondParams) + Send + Sync>;

#[derive(Clone, Default)]
pub struct SessionOptions {
    /// Default: the server's default provider.
    pub provider: Option<String>,
    /// Default: the current folder.
    pub workspace: Option<String>,
    pub permissions: Option<Permissions>,
    pub limits: Option<TurnLimits>,
    pub tools: Vec<Tool>,
    /// Without it, each approval of a turn that you run is denied.
    pub on_approval: Option<OnApproval>,
    /// The rest of `session/spawn`. An `agent_id` or a `config` here takes the place of `provider` and `workspace`.
    pub spawn: SessionSpawnParams,
}

#[derive(Clone, Debug)]
pub struct TurnResult<T = ()> {
    pub session_id: String,
    pub turn_id: String,
    /// The agent's last message.
    pub text: String,
    /// The answer of `run_typed`.
    pub output: T,
    pub usage: Option<Usage>,
    pub changed_paths: Vec<String>,
}

/// Starts `hostler serve`, runs one turn in a new session, and ends the server.
pub fn run(prompt: &str, options: SessionOptions) -> RunResult<TurnResult> {
    in_own_server(options, |session| session.run(prompt))
}

/// As [`run`], with an answer that fits `schema`.
pub fn run_typed<T: DeserializeOwned>(
    prompt: &str,
    schema: impl Serialize,
    options: SessionOptions,
) -> RunResult<TurnResult<T>> {
    in_own_server(options, |session| session.run_typed(prompt, schema))
}

fn in_own_server<T>(options: SessionOptions, work: impl FnOnce(&SessionHandle) -> RunResult<T>) -> RunResult<T> {
    let mut command = Command::new("hostler");
    command.arg("serve");
    let client = Client::start(command, Options::default())?;
    let outcome = work(&client.spawn(options)?);
    client.close();
    outcome
}

impl Client {
    /// Starts a session. With neither an `agent_id` nor a named `config`, its agent has no memory.
    pub fn spawn(&self, options: SessionOptions) -> Result<SessionHandle> {
        let mut params = options.spawn;
        if params.agent_id.is_none() && params.config.is_none() && params.workspace.is_none() {
            let here = std::env::current_dir().unwrap_or_default();
            let workspace = options.workspace.map_or(here.clone(), |path| here.join(path)).display().to_string();
            params.config = Some(AgentConfig { provider: options.provider, ..AgentConfig::new(workspace) });
        }
        params.permissions = options.permissions.or(params.permissions);
        params.limits = options.limits.or(params.limits);
        params.tools = (!options.tools.is_empty()).then(|| specs(&options.tools));
        let id = self.session_spawn(params)?.session.session_id;
        Ok(SessionHandle::serve(self, id, 0, Callbacks { tools: options.tools, on_approval: options.on_approval }))
    }

    /// Goes on with a session, and lends it these tools.
    pub fn resume(&self, session_id: &str, tools: Vec<Tool>, on_approval: Option<OnApproval>) -> Result<SessionHandle> {
        let before = self.session_read(SessionParams::new(session_id))?;
        if !tools.is_empty() {
            let patch = [("tools".to_owned(), json!(specs(&tools)))].into();
            self.session_update(SessionUpdateParams::new(session_id, patch))?;
        }
        self.session_resume(SessionResumeParams::new(session_id))?;
        let session =
            SessionHandle::serve(self, session_id.into(), before.session.last_seq, Callbacks { tools, on_approval });
        if session.callbacks.on_approval.is_some() {
            for request in before.pending_approvals {
                session.callbacks.decide(self, session_id, request);
            }
        }
        Ok(session)
    }
}

/// Made by [`Client::spawn`] and [`Client::resume`]. Dropping it stops the session's provider and its callbacks.
pub struct SessionHandle {
    pub id: String,
    client: Client,
    callbacks: Callbacks,
    dropped: Arc<AtomicBool>,
}

impl SessionHandle {
    /// Runs a turn to its end.
    pub fn run(&self, prompt: &str) -> RunResult<TurnResult> {
        self.stream(self.params(prompt), |_| {})
    }

    /// `schema` is anything that serializes to the JSON Schema of `T`, such as a `json!` value.
    pub fn run_typed<T: DeserializeOwned>(&self, prompt: &str, schema: impl Serialize) -> RunResult<TurnResult<T>> {
        let output_schema = Some(to_value(schema).and_then(from_value).map_err(Error::Json)?);
        self.stream(TurnStartParams { output_schema, ..self.params(prompt) }, |_| {})
    }

    /// The params of a turn with this prompt, for [`SessionHandle::stream`].
    pub fn params(&self, prompt: &str) -> TurnStartParams {
        TurnStartParams::new(&self.id, vec![TextInput::new(prompt).into()])
    }

    /// Runs a turn, and gives `on_event` each of its events. `T` is `()` unless the turn has an `output_schema`.
    pub fn stream<T: DeserializeOwned>(
        &self,
        params: TurnStartParams,
        mut on_event: impl FnMut(&Event),
    ) -> RunResult<TurnResult<T>> {
        let after_seq = again_if_cut(|| self.client.session_read(SessionParams::new(&self.id)))?.session.last_seq;
        let params = TurnStartParams { idempotency_key: Some(random_key()), ..params };
        let turn_id = again_if_cut(|| self.client.turn_start(params.clone()))?.turn_id;
        let mut text = String::new();
        for entry in self.client.events(&self.id, after_seq) {
            let entry = entry?;
            let is_own = entry.turn_id.as_ref() == Some(&turn_id);
            // An approval with no turn comes from a background command, which may hold this turn up.
            let denies = self.callbacks.on_approval.is_none() && (is_own || entry.turn_id.is_none());
            if is_own {
                on_event(&entry.event);
            }
            match entry.event {
                Event::ApprovalRequested(request) if denies => self.callbacks.decide(&self.client, &self.id, request),
                Event::MessageCompleted(message) if is_own => text = message.text,
                Event::TurnCompleted(end) if is_own => return self.result_of(turn_id, text, end),
                _ => {}
            }
        }
        Err(Error::Closed.into())
    }

    /// Ends the running turn and those that are queued. Call it from another thread.
    pub fn interrupt(&self) -> Result<()> {
        self.client.turn_interrupt(TurnInterruptParams::new(&self.id))
    }

    fn result_of<T: DeserializeOwned>(
        &self,
        turn_id: String,
        text: String,
        end: TurnCompleted,
    ) -> RunResult<TurnResult<T>> {
        if end.status != TurnStatus::Completed {
            return Err(end.error.map_or(RunError::Interrupted, |error| RunError::Failed(Box::new(error))));
        }
        let output = from_value(end.output.unwrap_or_default()).map_err(Error::Json)?;
        let changed_paths = end.changed_paths.unwrap_or_default();
        Ok(TurnResult { session_id: self.id.clone(), turn_id, text, output, usage: end.usage, changed_paths })
    }

    /// A thread runs the callbacks for every turn of the session, whoever started it.
    fn serve(client: &Client, id: String, after_seq: i64, callbacks: Callbacks) -> Self {
        let session = Self { id, client: client.clone(), callbacks, dropped: Arc::default() };
        if !session.callbacks.tools.is_empty() || session.callbacks.on_approval.is_some() {
            let events = client.events(&session.id, after_seq).until(session.dropped.clone());
            let (client, callbacks) = (client.clone(), session.callbacks.clone());
            thread::spawn(move || events.flatten().for_each(|entry| callbacks.take(&client, entry)));
        }
        session
    }
}

impl Drop for SessionHandle {
    fn drop(&mut self) {
        self.dropped.store(true, Ordering::SeqCst);
        self.client.inboxes().wake_events(Some(&self.id));
        let _ = self.client.session_stop(SessionParams::new(&self.id));
    }
}

#[derive(Clone)]
struct Callbacks {
    tools: Vec<Tool>,
    on_approval: Option<OnApproval>,
}

/// The errors of the last answer are dropped: by then the call has ended, or its server has.
impl Callbacks {
    fn take(&self, client: &Client, entry: SessionEvent) {
        match entry.event {
            Event::ToolRequested(call) if client.info().client_id.as_ref() == Some(&call.client_id) => {
                self.run_tool(client, &entry.session_id, call)
            }
            Event::ApprovalRequested(request) if self.on_approval.is_some() => {
                self.decide(client, &entry.session_id, request)
            }
            _ => {}
        }
    }

    fn run_tool(&self, client: &Client, session_id: &str, call: ToolRequested) {
        let tool = self.tools.iter().find(|tool| tool.spec.name == call.name).cloned();
        let (client, ids) = (client.clone(), ToolRespondParams::new(session_id, call.call_id));
        thread::spawn(move || {
            let answered = tool
                .ok_or_else(|| format!("The app has no tool {}.", call.name))
                .and_then(|tool| tool.call(json!(call.input)))
                .and_then(|output| {
                    let params = ToolRespondParams { output: Some(output), ..ids.clone() };
                    client.tool_respond(params).map_err(|refusal| refusal.to_string())
                });
            if let Err(error) = answered {
                let _ = client.tool_respond(ToolRespondParams { error: Some(error), ..ids });
            }
        });
    }

    fn decide(&self, client: &Client, session_id: &str, request: ApprovalRequested) {
        let (client, on_approval) = (client.clone(), self.on_approval.clone());
        let denial = ApprovalRespondParams::new(session_id, &request.approval_id, Decision::Deny);
        thread::spawn(move || {
            let answered = on_approval.is_some_and(|on_approval| {
                let mut answer = denial.clone();
                catch_unwind(AssertUnwindSafe(|| on_approval(&request, &mut answer))).is_ok()
                    && client.approval_respond(answer).is_ok()
            });
            if !answered {
                let _ =
                    client.approval_respond(ApprovalRespondParams { message: Some(NOBODY_TO_ASK.into()), ..denial });
            }
        });
    }
}

fn specs(tools: &[Tool]) -> Vec<ClientTool> {
    tools.iter().map(|tool| tool.spec.clone()).collect()
}

/// Repeats a call whose server ended before it answered. The client has started another by then.
fn again_if_cut<T>(call: impl Fn() -> Result<T>) -> Result<T> {
    match call() {
        Err(Error::Disconnected { .. }) => call(),
        outcome => outcome,
    }
}

/// The standard library's only source of random numbers is the seed of a hasher.
fn random_key() -> String {
    let random = || RandomState::new().build_hasher().finish();
    format!("{:016x}{:016x}", random(), random())
}
