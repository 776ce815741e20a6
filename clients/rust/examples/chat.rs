use std::process::Command;

use hostler_client::protocol::*;
use hostler_client::{Client, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut command = Command::new("hostler"); // Or `ssh host hostler`.
    command.arg("serve");
    let client = Client::start(command, Options::default())?;

    let workspace = std::env::current_dir()?.display().to_string();
    let options = MockConfig { scenario: Some(MockConfigScenario::Approval), ..Default::default() };
    let config = AgentConfig {
        provider: Some("mock".into()),
        provider_config: Some(options.into()),
        ..AgentConfig::new(workspace)
    };
    let spawned = client.session_spawn(SessionSpawnParams { config: Some(config), ..Default::default() })?;
    let id = spawned.session.session_id;
    client.turn_start(TurnStartParams::new(&id, vec![TextInput::new("May I?").into()]))?;

    for entry in client.events(&id, 0) {
        match entry?.event {
            Event::MessageDelta(delta) => print!("{}", delta.text),
            Event::ApprovalRequested(request) => {
                client.approval_respond(ApprovalRespondParams::new(&id, request.approval_id, Decision::Allow))?
            }
            Event::TurnCompleted(end) => {
                println!("\n[{}]", end.status.as_str());
                break;
            }
            _ => {}
        }
    }
    Ok(())
}
