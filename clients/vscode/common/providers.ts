import type * as p from "hostler-client/protocol";

export const EFFORTS: p.Effort[] = ["low", "medium", "high", "xhigh", "max"];

/** It has no CLI of its own, so its options say what it runs. One that failed to load has no options. */
export function needsForm({ install_command, config_schema }: p.ProviderInfo): boolean {
  return !install_command && "properties" in config_schema;
}

/** It can start with no option set. */
export function isReady(provider: p.ProviderInfo): boolean {
  return !provider.problem && !needsForm(provider);
}
