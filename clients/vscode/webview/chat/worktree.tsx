import { useEffect, useState } from "preact/hooks";

import { messageOf } from "../../common/bridge";
import type { ChangedFile, WorktreeSummary } from "../../common/chat";
import { plural } from "../../common/format";
import { Button, Fold, Icon, IconButton, Prose } from "../common/controls";
import { FileLabel, LineCounts } from "../common/diff";
import { host } from "./host";

const LISTED_FILES = 200;

/** What the session has changed in its worktree, and the buttons that apply it. */
export function Worktree({ folder, settledSeq, busy }: { folder: string; settledSeq: number; busy: boolean }) {
  const { summary, problem, refresh } = useSummary(settledSeq);
  const files = summary?.files ?? [];
  const heading = (
    <>
      <Icon name="git-branch" />
      <span class="ellipsis" title={folder}>
        Worktree{summary && (files.length ? `: ${plural(files.length, "file")}` : ": no changes")}
      </span>
      {summary && <LineCounts {...summary.lines} />}
      {summary?.unapplied && <span class="tag muted">not applied</span>}
    </>
  );
  return (
    <section class="worktree" aria-label="Worktree">
      <Fold summary={heading}>{() => <Files files={files} folder={folder} />}</Fold>
      {problem && (
        <div class="error wrapped">
          <Prose text={problem} />
        </div>
      )}
      {files.length > 0 && (
        <div class="buttons">
          <Button
            kind={summary?.unapplied ? "primary" : "secondary"}
            title="Merge the changes into the workspace"
            disabled={busy}
            onClick={() => host.apply()}
          >
            Apply
          </Button>
          <Button
            title="Make a branch of the changes"
            disabled={busy}
            onClick={() => host.applyAsBranch().then(refresh)}
          >
            Apply as Branch…
          </Button>
          <IconButton icon="diff-multiple" label="Review the worktree" onClick={() => host.reviewWorktree()} />
        </div>
      )}
    </section>
  );
}

/** It is also read when the page gets the focus, since the user may have edited the worktree meanwhile. */
function useSummary(settledSeq: number) {
  const [found, setFound] = useState<{ summary?: WorktreeSummary; problem?: string }>({});
  const [refreshes, setRefreshes] = useState(0);
  const refresh = () => setRefreshes((count) => count + 1);
  useEffect(() => {
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, []);
  useEffect(() => {
    let current = true;
    host.summarizeWorktree().then(
      (summary) => current && setFound({ summary }),
      (error: unknown) => current && setFound({ problem: messageOf(error) }),
    );
    return () => void (current = false);
  }, [settledSeq, refreshes]);
  return { ...found, refresh };
}

function Files({ files, folder }: { files: ChangedFile[]; folder: string }) {
  return (
    <>
      {files.slice(0, LISTED_FILES).map(({ path, kind, lines, withheld }) => (
        <div class="changed-file" key={path}>
          <button
            type="button"
            aria-label={`Show the worktree's changes to ${path}`}
            disabled={withheld}
            onClick={() => void host.openWorktreeChange(path)}
          >
            <FileLabel path={path} kind={kind} />
            {lines && <LineCounts {...lines} />}
          </button>
          {kind !== "delete" && (
            <IconButton icon="go-to-file" label={`Open ${path} in the worktree`} onClick={() => host.openFile(path)} />
          )}
        </div>
      ))}
      <div class="outside-changes muted wrapped">
        {files.length > LISTED_FILES && `And ${plural(files.length - LISTED_FILES, "more file")}. `}
        The session works in {folder}. The workspace changes only when you apply.
      </div>
    </>
  );
}
