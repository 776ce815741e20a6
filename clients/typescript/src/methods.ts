// Written by `make generate` from schema/. Do not edit.
import type * as p from "./protocol.js";

export abstract class Methods {
  abstract call<M extends keyof p.MethodTable>(
    method: M,
    params: p.MethodTable[M]["params"],
    signal?: AbortSignal,
  ): Promise<p.MethodTable[M]["result"]>;

  /** Interrupts this server's turns, stops its providers and exits. */
  shutdown(params: p.Empty = {}, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("shutdown", params, signal);
  }

  /** Every registered provider: whether it can run, what it can do, and its config form. */
  providerList(params: p.ProviderListParams = {}, signal?: AbortSignal): Promise<p.ProviderListResult> {
    return this.call("provider/list", params, signal);
  }

  /** A provider's models. */
  providerModels(params: p.ProviderModelsParams, signal?: AbortSignal): Promise<p.ProviderModelsResult> {
    return this.call("provider/models", params, signal);
  }

  /** A page of the conversations that a CLI keeps, newest first. Changes nothing and calls no model. */
  providerSessions(params: p.ProviderSessionsParams, signal?: AbortSignal): Promise<p.ProviderSessionsResult> {
    return this.call("provider/sessions", params, signal);
  }

  /** The settings of the home. */
  settingsRead(params: p.Empty = {}, signal?: AbortSignal): Promise<p.Settings> {
    return this.call("settings/read", params, signal);
  }

  /** Saves the default provider. */
  settingsUpdate(params: p.SettingsUpdateParams, signal?: AbortSignal): Promise<p.SettingsUpdateResult> {
    return this.call("settings/update", params, signal);
  }

  /** Creates an agent. */
  agentCreate(params: p.ConfigParams, signal?: AbortSignal): Promise<p.AgentResult> {
    return this.call("agent/create", params, signal);
  }

  /** Every agent, oldest first. */
  agentList(params: p.Empty = {}, signal?: AbortSignal): Promise<p.AgentListResult> {
    return this.call("agent/list", params, signal);
  }

  /** An agent by what a person types, or a folder's own. */
  agentFind(params: p.AgentFindParams = {}, signal?: AbortSignal): Promise<p.AgentResult> {
    return this.call("agent/find", params, signal);
  }

  /** Deletes an agent with its sessions and memory, never a workspace. A `conflict` while one of its turns runs. */
  agentDelete(params: p.AgentDeleteParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("agent/delete", params, signal);
  }

  /** Copies an agent, without what ties it to a conversation. */
  agentClone(params: p.AgentCloneParams, signal?: AbortSignal): Promise<p.AgentResult> {
    return this.call("agent/clone", params, signal);
  }

  /** An agent's config. */
  configRead(params: p.AgentParams, signal?: AbortSignal): Promise<p.AgentResult> {
    return this.call("config/read", params, signal);
  }

  /** Patches an agent's config. It is saved at once and applies from the next turn. */
  configUpdate(params: p.ConfigUpdateParams, signal?: AbortSignal): Promise<p.AgentResult> {
    return this.call("config/update", params, signal);
  }

  /** Checks a config and stores nothing. */
  configValidate(params: p.ConfigParams, signal?: AbortSignal): Promise<p.ConfigValidateResult> {
    return this.call("config/validate", params, signal);
  }

  /** Imports the agents of a Wardian file. */
  configImport(params: p.ConfigImportParams, signal?: AbortSignal): Promise<p.ConfigImportResult> {
    return this.call("config/import", params, signal);
  }

  /** Agents in Wardian's format. */
  configExport(params: p.ConfigExportParams = {}, signal?: AbortSignal): Promise<p.ConfigExportResult> {
    return this.call("config/export", params, signal);
  }

  /** Exactly what the agent's provider is given, where each part came from, and what is left out. */
  contextPreview(params: p.AgentParams, signal?: AbortSignal): Promise<p.ContextPreviewResult> {
    return this.call("context/preview", params, signal);
  }

  /** Begins a session, subscribes from its start and warms its provider. The workspace is taken as trusted. */
  sessionSpawn(params: p.SessionSpawnParams = {}, signal?: AbortSignal): Promise<p.SessionResult> {
    return this.call("session/spawn", params, signal);
  }

  /** Subscribes to a session, warms its provider and runs its queued turns. */
  sessionResume(params: p.SessionResumeParams, signal?: AbortSignal): Promise<p.SessionReadResult> {
    return this.call("session/resume", params, signal);
  }

  /** A session as it stands. Starts nothing. */
  sessionRead(params: p.SessionParams, signal?: AbortSignal): Promise<p.SessionReadResult> {
    return this.call("session/read", params, signal);
  }

  /** What a status line shows: provider, model, effort, mode, context, quotas and cost. Starts nothing. */
  sessionStatus(params: p.SessionParams, signal?: AbortSignal): Promise<p.SessionStatusResult> {
    return this.call("session/status", params, signal);
  }

  /** What completes after a slash: hostler's commands, skills and the provider's own. Starts nothing. */
  sessionCommands(params: p.SessionParams, signal?: AbortSignal): Promise<p.SessionCommandsResult> {
    return this.call("session/commands", params, signal);
  }

  /** Those of these paths that are in the session's folder, and that its permissions let it read unasked. */
  sessionReadable(params: p.SessionReadableParams, signal?: AbortSignal): Promise<p.SessionReadableResult> {
    return this.call("session/readable", params, signal);
  }

  /** Sets a session's title. */
  sessionRename(params: p.SessionRenameParams, signal?: AbortSignal): Promise<p.SessionResult> {
    return this.call("session/rename", params, signal);
  }

  /** Changes a session's own settings. A new mode or rule holds at once, and the rest from the next turn. */
  sessionUpdate(params: p.SessionUpdateParams, signal?: AbortSignal): Promise<p.SessionResult> {
    return this.call("session/update", params, signal);
  }

  /** A page of sessions, newest first. */
  sessionList(params: p.SessionListParams = {}, signal?: AbortSignal): Promise<p.SessionListResult> {
    return this.call("session/list", params, signal);
  }

  /** A page of the titles, prompts, answers, commands and paths that have the words. */
  sessionSearch(params: p.SessionSearchParams, signal?: AbortSignal): Promise<p.SessionSearchResult> {
    return this.call("session/search", params, signal);
  }

  /** The text of the newest prompts in a folder, for a prompt history. */
  sessionPrompts(params: p.SessionPromptsParams, signal?: AbortSignal): Promise<p.SessionPromptsResult> {
    return this.call("session/prompts", params, signal);
  }

  /** Queues a turn that shortens what the provider remembers, as the prompt `/compact` does. The journal stays. */
  sessionCompact(params: p.SessionCompactParams, signal?: AbortSignal): Promise<p.TurnStartResult> {
    return this.call("session/compact", params, signal);
  }

  /** Moves a session to another provider or model, from its next turn. */
  sessionSwitch(params: p.SessionSwitchParams, signal?: AbortSignal): Promise<p.SessionResult> {
    return this.call("session/switch", params, signal);
  }

  /** Copies a session's finished turns into a new one, and subscribes from its start. */
  sessionFork(params: p.SessionForkParams, signal?: AbortSignal): Promise<p.SessionResult> {
    return this.call("session/fork", params, signal);
  }

  /** Interrupts running and queued turns and stops the provider. Subscriptions stay. */
  sessionStop(params: p.SessionParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("session/stop", params, signal);
  }

  /** Stops a session and erases all that the home holds of it. A `conflict` while it has unapplied work. */
  sessionDelete(params: p.SessionDeleteParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("session/delete", params, signal);
  }

  /** Stops the idle provider and gives the command that opens the conversation in its own terminal UI. */
  sessionLaunch(params: p.SessionParams, signal?: AbortSignal): Promise<p.SessionLaunchResult> {
    return this.call("session/launch", params, signal);
  }

  /** What has changed in a session's worktree. */
  sessionDiff(params: p.SessionParams, signal?: AbortSignal): Promise<p.SessionDiffResult> {
    return this.call("session/diff", params, signal);
  }

  /** A changed file of a worktree, at its start and now, whole. */
  sessionFile(params: p.SessionFileParams, signal?: AbortSignal): Promise<p.TurnFileResult> {
    return this.call("session/file", params, signal);
  }

  /** Runs a command in a session's worktree, and in its sandbox if it is isolated. */
  sessionCheck(params: p.SessionCheckParams, signal?: AbortSignal): Promise<p.SessionCheckResult> {
    return this.call("session/check", params, signal);
  }

  /** Merges a worktree's changes into the workspace, all or none. A `conflict` names the files. */
  sessionApply(params: p.SessionApplyParams, signal?: AbortSignal): Promise<p.SessionApplyResult> {
    return this.call("session/apply", params, signal);
  }

  /** Tokens and cost, summed by day, provider and workspace. */
  usageRead(params: p.UsageReadParams = {}, signal?: AbortSignal): Promise<p.UsageReadResult> {
    return this.call("usage/read", params, signal);
  }

  /** Queues a prompt and answers once it is on disk. Subscribes the caller and resumes a stopped session. */
  turnStart(params: p.TurnStartParams, signal?: AbortSignal): Promise<p.TurnStartResult> {
    return this.call("turn/start", params, signal);
  }

  /** Adds a message to the running turn, or queues it where that cannot be done. */
  turnSteer(params: p.TurnSteerParams, signal?: AbortSignal): Promise<p.TurnSteerResult> {
    return this.call("turn/steer", params, signal);
  }

  /** Ends turns, and the commands that they are running. */
  turnInterrupt(params: p.TurnInterruptParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("turn/interrupt", params, signal);
  }

  /** What a turn changed in the workspace. */
  turnDiff(params: p.TurnParams, signal?: AbortSignal): Promise<p.TurnDiffResult> {
    return this.call("turn/diff", params, signal);
  }

  /** A changed file before and after a turn, whole. */
  turnFile(params: p.TurnFileParams, signal?: AbortSignal): Promise<p.TurnFileResult> {
    return this.call("turn/file", params, signal);
  }

  /** Undoes a turn's changes, all or none. A `conflict` if someone else has changed one of its files. */
  turnRevert(params: p.TurnRevertParams, signal?: AbortSignal): Promise<p.TurnRevertResult> {
    return this.call("turn/revert", params, signal);
  }

  /** Takes back a revert, with the same checks. */
  turnReapply(params: p.TurnRevertParams, signal?: AbortSignal): Promise<p.TurnRevertResult> {
    return this.call("turn/reapply", params, signal);
  }

  /** Says that the user has just saved these files, so that no running turn takes the change for its own. */
  workspaceSaved(params: p.WorkspaceSavedParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("workspace/saved", params, signal);
  }

  /** Answers an approval. The first answer wins. */
  approvalRespond(params: p.ApprovalRespondParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("approval/respond", params, signal);
  }

  /** Answers a call of one of the app's tools. */
  toolRespond(params: p.ToolRespondParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("tool/respond", params, signal);
  }

  /** Follows a session's events. Starts nothing. */
  eventsSubscribe(params: p.EventsSubscribeParams, signal?: AbortSignal): Promise<p.EventsSubscribeResult> {
    return this.call("events/subscribe", params, signal);
  }

  /** Stops following a session. */
  eventsUnsubscribe(params: p.SessionParams, signal?: AbortSignal): Promise<p.Empty> {
    return this.call("events/unsubscribe", params, signal);
  }

  /** A page of a session's journal, in order. */
  eventsRead(params: p.EventsReadParams, signal?: AbortSignal): Promise<p.EventsReadResult> {
    return this.call("events/read", params, signal);
  }

  /** A file that a `file` event announced. */
  fileRead(params: p.FileReadParams, signal?: AbortSignal): Promise<p.FileReadResult> {
    return this.call("file/read", params, signal);
  }
}
