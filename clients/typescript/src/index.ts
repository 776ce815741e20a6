import type { ProviderConfig } from "./protocol.js";

export { Client, type ClientEvents, type ClientOptions } from "./client.js";
export { ConnectionError, HostlerError } from "./errors.js";
export { Methods } from "./methods.js";
export * from "./protocol.js";

/** Lets a plug-in's options stand where the types list only the built-in providers. The server checks them. */
export function pluginConfig(config: { type: string; [option: string]: unknown }): ProviderConfig {
  return config as unknown as ProviderConfig;
}
