// Only compiled. A line under @ts-expect-error that compiles fails the build.
import { type Client, pluginConfig } from "hostler-client";
import type { Event, ProviderConfig } from "hostler-client/protocol";

export function text(event: Event): string | undefined {
  if (event.type === "message_delta") return event.text;
  // @ts-expect-error: only some events have text.
  if (event.type === "turn_completed") return event.text;
  return undefined;
}

export const plugin: ProviderConfig = pluginConfig({ type: "mine", depth: 3 });
// @ts-expect-error: another provider's option.
export const mixed: ProviderConfig = { type: "codex", scenario: "tour" };
// @ts-expect-error: not a scenario.
export const misspelt: ProviderConfig = { type: "mock", scenario: "tuor" };
// @ts-expect-error: `input` is required.
export const incomplete = (client: Client) => client.turnStart({ session_id: "s" });
