//! Each scenario prints what it saw, as JSON. tests/clients/test_behaviour.py judges it, and the same from TypeScript.

use std::process::Command;
use std::sync::{mpsc, Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hostler_client::protocol::*;
use hostler_client::{Change, Client, Error, OnApproval, Options, Result, RunError, SessionHandle, SessionOptions, Tool};
use serde_json::{json, Value};

const AN_HOUR: Duration = Duration::from_secs(3600);

fn start(command: &[&str], options: Options) -> Result<Client> {
    let mut process = Command::new(command[0]);
    process.args(&command[1..]);
    Client::start(process, options)
}

fn config() -> AgentConfig {
    let workspace = std::env::current_dir().unwrap().display().to_string();
    AgentConfig { provider: Some("mock".into()), ..AgentConfig::new(workspace) }
}

fn spawn(client: &Client, delay_ms: i64) -> Result<String> {
    let options = MockConfig { delay_ms: Some(delay_ms), ..Default::default() };
    let config = Some(AgentConfig { provider_config: Some(options.into()), ..config() });
    Ok(client.session_spawn(SessionSpawnParams { config, ..Default::default() })?.session.session_id)
}

fn prompt(client: &Client, id: &str, text: &str) -> Result<String> {
    Ok(client.turn_start(TurnStartParams::new(id, vec![TextInput::new(text).into()]))?.turn_id)
}

fn until_end(events: impl Iterator<Item = Result<SessionEvent>>, turn_id: &str) -> Result<Vec<SessionEvent>> {
    let mut seen = Vec::new();
    for entry in events {
        let entry = entry?;
        let last = matches!(entry.event, Event::TurnCompleted(_)) && entry.turn_id.as_deref() == Some(turn_id);
        seen.push(entry);
        if last {
            break;
        }
    }
    Ok(seen)
}

fn follow(client: &Client, id: &str) -> JoinHandle<Value> {
    let events = client.events(id, 0);
    thread::spawn(move || failure(until_end(events, "never")))
}

fn kill(client: &Client) {
    Command::new("sh").args(["-c", &format!("kill -KILL {}", client.pid())]).status().unwrap();
}

fn failure<T>(outcome: Result<T>) -> Value {
    match &outcome {
        Ok(_) => json!("no failure"),
        Err(error @ Error::Refused { code, data, .. }) => {
            json!({"code": code, "type": error.error_type(), "data": data})
        }
        Err(error) => json!({ "connection": error.to_string() }),
    }
}

fn killed(client: &Client, texts: &[String]) -> Result<Value> {
    let id = spawn(client, 20)?;
    prompt(client, &id, &texts[0])?;
    let queued = prompt(client, &id, &texts[1])?;
    let mut deltas = 0;
    let events = client.events(&id, 0).inspect(|entry| {
        if let Ok(SessionEvent { event: Event::MessageDelta(_), .. }) = entry {
            deltas += 1;
            if deltas == 3 {
                kill(client);
            }
        }
    });
    Ok(json!(until_end(events, &queued)?))
}

fn end_of(session: &SessionHandle) -> Value {
    match session.run("go") {
        Ok(result) => json!(result.text),
        Err(RunError::Failed(error)) => json!(error.kind),
        Err(RunError::Interrupted) => json!("interrupted"),
        Err(error) => json!(error.to_string()),
    }
}

fn turns(client: &Client) -> Result<Value> {
    let on = |scenario, on_approval| {
        let options = MockConfig { scenario: Some(scenario), ..Default::default() };
        let config = Some(AgentConfig { provider_config: Some(options.into()), ..config() });
        let spawn = SessionSpawnParams { config, ..Default::default() };
        client.spawn(SessionOptions { spawn, on_approval, ..Default::default() })
    };
    let allow: OnApproval = Arc::new(|_, answer| answer.decision = Decision::Allow);
    let panic: OnApproval = Arc::new(|_, answer| {
        answer.decision = Decision::Allow;
        panic!("No")
    });
    let mut answers = Vec::new();
    for on_approval in [None, Some(allow.clone()), Some(panic)] {
        answers.push(end_of(&on(MockConfigScenario::Approval, on_approval)?));
    }
    let session = on(MockConfigScenario::Approval, None)?;
    let mut streamed = Vec::new();
    session.stream::<()>(session.params("go"), |event| streamed.push(json!(event)["type"].clone())).unwrap();
    let id = session.id.clone();
    drop(session);
    let resumed = end_of(&client.resume(&id, vec![], Some(allow))?);
    let failed = end_of(&on(MockConfigScenario::RateLimit, None)?);
    Ok(json!({"answers": answers, "streamed": streamed, "resumed": resumed, "failed": failed}))
}

fn tools(client: &Client, pixel: String) -> Result<Value> {
    let schema = json!({"type": "object"});
    let (began, has_begun) = mpsc::channel();
    let began = Mutex::new(began);
    let tools = vec![
        Tool::new("double", "A test", &schema, |input: Value| {
            input["n"].as_i64().map(|n| json!({"n": n * 2})).ok_or("No number")
        })?,
        Tool::new("broken", "A test", &schema, |_: Value| Err::<(), _>("Out of stock"))?,
        Tool::with_content("picture", "A test", &schema, move |_: Value| {
            serde_json::from_value(json!([{"type": "image", "media_type": "image/png", "data": pixel}]))
        })?,
        Tool::new("endless", "A test", &schema, move |_: Value| {
            let sent = began.lock().unwrap().send(());
            thread::sleep(AN_HOUR);
            sent
        })?,
    ];
    let calling = |names: &[&str]| {
        let calls: Vec<_> = names.iter().map(|name| json!({"name": name, "input": {"n": 20}})).collect();
        let provider_config = serde_json::from_value(json!({"type": "mock", "tool_calls": calls}))?;
        let spawn = SessionSpawnParams { config: Some(AgentConfig { provider_config, ..config() }), ..Default::default() };
        client.spawn(SessionOptions { spawn, tools: tools.clone(), ..Default::default() })
    };
    let waiting = &calling(&["endless"])?;
    let endless = thread::scope(|scope| {
        scope.spawn(move || has_begun.recv().map(|()| waiting.interrupt()));
        end_of(waiting)
    });
    let session = calling(&["double", "broken", "picture"])?;
    let before = end_of(&session);
    kill(client);
    Ok(json!({"session_id": session.id, "endless": endless, "replies": [before, end_of(&session)]}))
}

fn slow_reader(client: &Client, texts: &[String]) -> Result<Value> {
    let id = spawn(client, 0)?;
    let mut slow = client.events(&id, 0);
    let first = slow.next();
    let (mut fast, mut turn) = (Vec::new(), String::new());
    while fast.len() < texts[0].parse().unwrap() {
        turn = prompt(client, &id, "hi")?;
        fast.extend(until_end(client.events(&id, fast.len() as i64), &turn)?);
    }
    let slow = until_end(first.into_iter().chain(slow), &turn)?;
    Ok(json!({"fast": fast, "slow": slow, "late": until_end(client.events(&id, 5), &turn)?}))
}

fn refusals(client: &Client) -> Result<Value> {
    let deep = serde_json::from_value((0..100).fold(json!({}), |deep, _| json!({ "deep": deep })))?;
    let id = spawn(client, 0)?;
    let following = follow(client, &id);
    until_end(client.events(&id, 0), &prompt(client, &id, "hi")?)?;
    client.session_delete(SessionDeleteParams::new(&id))?;
    Ok(json!({
        "config": failure(client.agent_create(ConfigParams::new(AgentConfig { workspace: "relative".into(), ..config() }))),
        "params": failure(client.turn_start(TurnStartParams::new(&id, vec![]))),
        "deep": failure(client.config_update(ConfigUpdateParams::new("a", deep))),
        "long": failure(prompt(client, &id, &"x".repeat(MAX_MESSAGE_BYTES))),
        "deleted": following.join().unwrap(),
        "agents": client.agent_list()?.agents.len(),
    }))
}

fn commands() -> Result<Value> {
    let greeted = start(&["sh", "-c", "echo Welcome; exec hostler serve"], Options::default())?.info();
    let once = start(&["hostler", "serve"], Options { restart_delays: vec![], ..Default::default() })?;
    let following = follow(&once, &spawn(&once, 0)?);
    kill(&once);
    Ok(json!({
        "greeted": greeted.server_info.name,
        "missing": failure(start(&["no-such-server"], Options::default())),
        "failing": failure(start(&["sh", "-c", "echo Permission denied >&2; exit 255"], Options::default())),
        "stream_without_restarts": following.join().unwrap(),
        "call_without_restarts": failure(once.agent_list()),
    }))
}

fn watching(client: &Client) -> Result<Value> {
    let create = |name: &str| -> Result<Value> {
        let mut changes = client.changes();
        let agent = client.agent_create(ConfigParams::new(AgentConfig { name: Some(name.into()), ..config() }))?.agent;
        let Change::Agent(announced) = changes.next().unwrap()? else { panic!("not the agent's change") };
        Ok(json!([agent.agent_id, announced.agent_id]))
    };
    let before = create("before")?;
    let mut changes = client.changes();
    kill(client);
    assert_eq!(changes.next().unwrap()?, Change::Missed);
    Ok(json!([before, create("after")?]))
}

fn closing(client: &Client) -> Result<Value> {
    let id = spawn(client, 0)?;
    let following = follow(client, &id);
    until_end(client.events(&id, 0), &prompt(client, &id, "hi")?)?;
    client.close();

    let patient = start(&["hostler", "serve"], Options { restart_delays: vec![AN_HOUR], ..Default::default() })?;
    let waiting = follow(&patient, &spawn(&patient, 0)?);
    kill(&patient);
    thread::sleep(Duration::from_millis(200)); // Nothing shows that the wait has begun. A close before it must work too.
    patient.close();
    assert_eq!(waiting.join().unwrap(), "no failure");

    Ok(json!({"pid": client.pid(), "stream": following.join().unwrap(), "call": failure(client.agent_list())}))
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let initialize = InitializeParams { watch: Some(true), ..Default::default() };
    let client = start(&["hostler", "serve"], Options { initialize, ..Default::default() })?;
    let seen = match arguments[0].as_str() {
        "killed" => killed(&client, &arguments[1..]),
        "turns" => turns(&client),
        "tools" => tools(&client, arguments[1].clone()),
        "slow_reader" => slow_reader(&client, &arguments[1..]),
        "refusals" => refusals(&client),
        "commands" => commands(),
        "watching" => watching(&client),
        "closing" => closing(&client),
        other => panic!("no scenario {other}"),
    };
    println!("{}", seen?);
    Ok(())
}
