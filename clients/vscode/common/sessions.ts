import type * as p from "hostler-client/protocol";

/** The folder that the session's paths are relative to. */
export function folderOf({ worktree, workspace }: p.Session): string {
  return worktree ?? workspace;
}
