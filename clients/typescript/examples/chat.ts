import { Client } from "hostler-client";

const client = await Client.start(["hostler", "serve"]); // Or ["ssh", "host", "hostler", "serve"].
const { session } = await client.sessionSpawn({
  config: { workspace: process.cwd(), provider: "mock", provider_config: { type: "mock", scenario: "approval" } },
});
const { session_id } = session;
await client.turnStart({ session_id, input: [{ type: "text", text: "May I?" }] });

for await (const { event } of client.events(session_id)) {
  if (event.type === "message_delta") {
    process.stdout.write(event.text);
  } else if (event.type === "approval_requested") {
    await client.approvalRespond({ session_id, approval_id: event.approval_id, decision: "allow" });
  } else if (event.type === "turn_completed") {
    console.log(`\n[${event.status}]`);
    break;
  }
}
await client.close();
