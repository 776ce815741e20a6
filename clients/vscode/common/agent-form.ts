/** What the agent form and the extension say to each other. */
import type * as p from "hostler-client/protocol";

/** A config as the form holds it, which may be invalid. */
export type Values = Record<string, unknown>;

export interface FormSetup {
  /** Absent for an agent that is not yet created. */
  agent?: p.Agent;
  defaults: Values;
  providers: p.ProviderInfo[];
  remote: boolean;
}

export type AgentLink = "openPersona" | "openMemory" | "previewContext";

export interface FormActions {
  open(): Promise<FormSetup>;
  models(provider: string): Promise<p.ModelInfo[]>;
  validate(values: Values): Promise<p.Problem[]>;
  /** With no problems it is saved, and the form closes. `base` is what the form began with. */
  save(values: Values, base: Values): Promise<p.Problem[]>;
  cancel(): void;
  browse(): Promise<string | undefined>;
  follow(link: AgentLink): Promise<void>;
}
