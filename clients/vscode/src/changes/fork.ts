import type * as p from "hostler-client/protocol";

import type { Server } from "../server/server";

/** The server gives a fork its source's title, which would make two tabs alike. */
export async function fork(server: Server, params: p.SessionForkParams, signal?: AbortSignal): Promise<p.Session> {
  const { session } = await server.sessionFork(params, signal);
  if (!session.title) return session;
  const title = `Fork of ${session.title.replace(/^Fork of /, "")}`;
  return (await server.sessionRename({ session_id: session.session_id, title })).session;
}
