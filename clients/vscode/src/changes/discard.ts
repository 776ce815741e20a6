import { HostlerError } from "hostler-client";

import { plural } from "../../common/format";
import { confirm, shortList } from "../notify";

/** Deletes a session or an agent. If the server refuses because of unapplied work, the user decides. */
export async function deleteOrAsk(remove: (discard?: boolean) => Promise<unknown>): Promise<void> {
  try {
    await remove();
  } catch (error) {
    if (!(error instanceof HostlerError && error.type === "conflict" && error.data?.paths)) throw error;
    const { paths } = error.data;
    const lost = [`The changes to ${plural(paths.length, "file")} are lost for good:`, ...shortList(paths)].join("\n");
    // With no paths the server could not read the worktree, and says why.
    const detail = paths.length ? lost : error.message;
    if (await confirm("Discard the work that is not applied?", detail, "Discard and Delete")) await remove(true);
  }
}
