/** The requests that make a session run. They keep it detached, or not, as the setting says. */
import { randomUUID } from "node:crypto";
import { ConnectionError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Server } from "./server";

function wantsDetached(): boolean {
  return vscode.workspace.getConfiguration().get("hostler.detachSessions", true);
}

export async function spawn(server: Server, params: p.SessionSpawnParams, signal?: AbortSignal): Promise<p.Session> {
  return (await server.sessionSpawn({ ...params, detached: wantsDetached() }, signal)).session;
}

export async function resume(server: Server, session: p.Session): Promise<void> {
  await followSetting(server, session);
  await server.sessionResume({ session_id: session.session_id });
}

export async function steer(server: Server, session: p.Session, input: p.Input[], check_command?: boolean) {
  await followSetting(server, session);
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
    await followSetting(server, session);
    await server.turnStart({ session_id: session.session_id, input, idempotency_key: key, check_command });
  };
  try {
    await start();
  } catch (error) {
    if (!(error instanceof ConnectionError)) throw error;
    await start();
  }
}

/** For a session that was begun elsewhere, or before the setting changed. */
async function followSetting(server: Server, { session_id, detached = false }: p.Session): Promise<void> {
  if (detached !== wantsDetached()) await server.sessionUpdate({ session_id, patch: { detached: !detached } });
}
