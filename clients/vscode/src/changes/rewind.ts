import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { plural } from "../../common/format";
import type { Server } from "../server/server";
import { fork } from "./fork";

const WITH_FILES = "Rewind and Revert Files";

/** Forks the session from before a turn. If the user agrees, it first reverts `toRevert`, newest first. */
export async function rewind(
  server: Server,
  session_id: string,
  turnId: string,
  toRevert: string[],
): Promise<p.Session | undefined> {
  if (toRevert.length) {
    const detail =
      "A new session goes on from before this turn, and this one stays as it is. " +
      `From here on, ${plural(toRevert.length, "turn")} changed files.`;
    const options = { modal: true, detail };
    const choice = await vscode.window.showWarningMessage("Revert the files too?", options, WITH_FILES, "Rewind Only");
    if (!choice) return undefined;
    if (choice === WITH_FILES) await revertAll(server, session_id, toRevert);
  }
  return fork(server, { session_id, before_turn_id: turnId });
}

async function revertAll(server: Server, session_id: string, turnIds: string[]): Promise<void> {
  for (const [done, turn_id] of turnIds.toReversed().entries()) {
    await server.turnRevert({ session_id, turn_id }).catch((error: unknown) => {
      if (done === 0) throw error;
      throw new Error(`Reverted the last ${plural(done, "turn")}, and stopped at the one before. ${messageOf(error)}`);
    });
  }
}
