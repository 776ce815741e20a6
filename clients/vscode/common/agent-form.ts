/** What the agent form and the extension say to each other. */
import type * as p from "hostler-client/protocol";

/** A config as the form holds it, which may be invalid. */
export type Values = Record<string, unknown>;

export interface Draft {
  /** What the edits began with. */
  base: Values;
  values: Values;
}

/** An agent to edit, or else a new one, which may begin with a provider. */
export interface Subject {
  agentId?: string;
  provider?: string;
}

export interface FormState {
  /** The agent's config. Absent for an agent that is not yet created, or has been deleted. */
  stored?: Values;
  providers: p.ProviderInfo[];
}

export interface FormSetup extends FormState {
  subject: Subject;
  draft: Draft;
  remote: boolean;
}

export type AgentLink = "openInstructions" | "openPersona" | "openMemory" | "previewContext";

export interface FormActions {
  open(): Promise<FormSetup>;
  models(provider: string): Promise<p.ModelInfo[]>;
  validate(values: Values): Promise<p.Problem[]>;
  /** Unsaved edits outlast the tab and the window. */
  keep(draft: Draft): void;
  /** With no problems the form closes. */
  create(values: Values): Promise<p.Problem[]>;
  /** The same, but if the agent is deleted or has a conflicting change, the form is told so and nothing is saved. */
  update(draft: Draft): Promise<p.Problem[]>;
  discard(): void;
  browse(): Promise<string | undefined>;
  follow(link: AgentLink): Promise<void>;
}
