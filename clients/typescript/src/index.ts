import type { ProviderConfig } from "./protocol.js";

export { Client, type ClientEvents, type ClientOptions, type SpawnOptions } from "./client.js";
export { ConnectionError, HostlerError, TurnFailed } from "./errors.js";
export { Methods } from "./methods.js";
export * from "./protocol.js";
export { run } from "./run.js";
export type { Infer, JsonSchema, Schema, StandardSchema } from "./schema.js";
export type { Answer, Callbacks, Prompt, Result, RunOptions, SessionHandle } from "./session.js";
export { Content, type Tool, tool, type ToolOptions } from "./tools.js";

/** Lets a plug-in's options stand where the types list only the built-in providers. The server checks them. */
export function pluginConfig(config: { type: string; [option: string]: unknown }): ProviderConfig {
  return config as unknown as ProviderConfig;
}
