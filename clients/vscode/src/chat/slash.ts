/** Runs the chat's own slash commands. `/status` is the page's. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { ChatCommandName } from "../../common/slash";
import { redo, revert } from "../changes/undo";
import { pickEffort, pickMode, pickModel, setEffort, setMode, setModel } from "../commands/switching";
import { whileMakingWorktree } from "../notify";
import { spawn } from "../server/sessions";
import type { Services } from "../services";

type Command = (word?: string) => Promise<void>;

/** No other picker comes before these, so a click elsewhere can close them. */
const FROM_THE_CHAT = { ignoreFocusOut: false };

export function slashCommands(
  services: Services,
  session: p.Session,
  begin: (session: p.Session) => void,
): Record<Exclude<ChatCommandName, "status">, Command> {
  const { server } = services;
  const { session_id } = session;
  return {
    model: (word) => (word ? setModel(services, session, word) : pickModel(services, session, FROM_THE_CHAT)),
    mode: (word) => (word ? setMode(services, session, word) : pickMode(services, session, FROM_THE_CHAT)),
    effort: (word) => (word ? setEffort(services, session, word) : pickEffort(services, session, FROM_THE_CHAT)),
    new: async () => begin(await spawnLike(services, session)),
    resume: () => openEarlier(services, session),
    undo: () => revert(server, { session_id }),
    redo: () => redo(server, { session_id }),
  };
}

/** Keeps the agent, provider, model, effort and mode, and has a worktree if `session` has one. */
async function spawnLike({ server }: Services, session: p.Session): Promise<p.Session> {
  const { session_id, agent_id, override, worktree } = session;
  const { mode, default_mode } = await server.sessionStatus({ session_id });
  const params = { agent_id, override, permissions: mode === default_mode ? undefined : { mode } };
  if (!worktree) return spawn(server, params);
  return whileMakingWorktree((signal) => spawn(server, { ...params, worktree: true }, signal));
}

async function openEarlier({ catalog }: Services, { session_id, workspace }: p.Session): Promise<void> {
  const others = [...catalog.sessions.values()].filter(
    (other) => other.workspace === workspace && other.session_id !== session_id,
  );
  if (others.length === 0) throw new Error("This folder has no other session.");
  await vscode.commands.executeCommand("hostler.openSession", { among: others.map((other) => other.session_id) });
}
