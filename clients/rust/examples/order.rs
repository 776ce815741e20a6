use hostler_client::protocol::{Mode, Permissions};
use hostler_client::{run_typed, SessionOptions, Tool};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Order {
    id: String,
}

#[derive(Deserialize)]
struct Report {
    reason: String,
}

fn order_status(order: Order) -> std::io::Result<String> {
    Ok(format!("Order {} is held at customs.", order.id))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let order = json!({"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]});
    let report = json!({"type": "object", "properties": {"reason": {"type": "string"}}, "required": ["reason"]});
    let options = SessionOptions {
        provider: Some("codex".into()),
        tools: vec![Tool::new("order_status", "Where an order is now", order, order_status)?],
        permissions: Some(Permissions { mode: Some(Mode::ReadOnly), ..Default::default() }),
        ..Default::default()
    };
    let result = run_typed::<Report>("Why is order A1 late?", report, options)?;
    println!("{}", result.output.reason);
    Ok(())
}
