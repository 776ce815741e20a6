/** The requests that make a session run. They detach it and lend it the editor's tools, as the settings say. */
import { randomUUID } from "node:crypto";
import { ConnectionError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { toolsForSpawn, toolsPatch } from "../editor/lending";
import type { Server } from "./server";

function wantsDetached(): boolean {
  return vscode.workspace.getConfiguration().get("hostler.detachSessions", true);
}

export async function spawn(server: Server, params: p.SessionSpawnParams, signal?: AbortSignal): Promise<p.Session> {
  const tools = await toolsForSpawn(server, params);
  return (await server.sessionSpawn({ ...params, tools, detached: wantsDetached() }, signal)).session;
}

export async function resume(server: Server, session: p.Session): Promise<void> {
  await followSettings(server, session);
  await server.sessionResume({ session_id: session.session_id });
}

export async function steer(server: Server, session: p.Session, input: p.Input[], check_command?: boolean) {
  await followSettings(server, session);
  await server.turnSteer({ session_id: session.session_id, input, check_command });
}

/** If the server ends before it answers, the key lets the next one tell whether the prompt was taken. */
export async function startTurn(
  server: Server,
  session: p.Session,
  input: p.Input[],
  key: string = randomUUID(),
  check_command?: boolean,
) {
  const start = async () => {
    await followSettings(server, session);
    await server.turnStart({ session_id: session.session_id, input, idempotency_key: key, check_command });
  };
  try {
    await start();
  } catch (error) {
    if (!(error instanceof ConnectionError)) throw error;
    await start();
  }
}

/** For a session that was begun elsewhere, or before a setting changed. */
async function followSettings(server: Server, session: p.Session): Promise<void> {
  await server.ready();
  const patch: Record<string, unknown> = toolsPatch(server, session);
  if (Boolean(session.detached) !== wantsDetached()) patch.detached = wantsDetached();
  if (Object.keys(patch).length) await server.sessionUpdate({ session_id: session.session_id, patch });
}
