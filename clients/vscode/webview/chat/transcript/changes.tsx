import { useRef, useState } from "preact/hooks";

import type { ChangedFile, ChangeSummary } from "../../../common/chat";
import { plural } from "../../../common/format";
import { Button, Icon, IconButton } from "../../common/controls";
import { FileLabel, LineCounts } from "../../common/diff";
import { host } from "../host";
import type { Turn } from "../model/blocks";
import { useOnSeen } from "./visibility";

const FIRST_FILES = 8;

/** The card of the files that a finished turn changed. */
export function Changes({ turn: { key: turnId, reverted, isApply }, paths }: { turn: Turn; paths: string[] }) {
  const [summary, setSummary] = useState<ChangeSummary>();
  const [showsAll, setShowsAll] = useState(false);
  const asked = useRef(false);
  const card = useOnSeen(() => {
    // The list works without the summary, and a click then says what is wrong.
    if (!asked.current) host.summarize(turnId).then(setSummary, () => (asked.current = false));
    asked.current = true;
  });
  const files: ChangedFile[] = summary?.files ?? paths.map((path) => ({ path }));
  const outside = summary?.outsidePaths ?? [];
  const leftOut = outside.filter((path) => !files.some((file) => file.path === path));
  const someReverted = reverted === "all" || reverted.length > 0;
  return (
    <div ref={card} class="changes box" role="group" aria-label="Changed files">
      <div class="box-head">
        <span class="changes-heading">{heading(files.length, reverted, isApply ? "applied" : "changed")}</span>
        <div class="changes-actions">
          {files.some((file) => !file.withheld) && (
            <Button
              kind="quiet"
              icon="diff-multiple"
              title="Open all in the diff editor"
              onClick={() => host.review(turnId)}
            >
              Review
            </Button>
          )}
          {reverted !== "all" && (
            <Button
              kind="quiet"
              icon="discard"
              title={isApply ? "Undo this apply" : "Undo this turn's changes"}
              onClick={() => host.revert(turnId)}
            >
              Revert
            </Button>
          )}
          {someReverted && (
            <Button kind="quiet" icon="redo" title="Apply the reverted changes again" onClick={() => host.redo(turnId)}>
              Redo
            </Button>
          )}
        </div>
      </div>
      {(showsAll ? files : files.slice(0, FIRST_FILES)).map((file) => (
        <FileRow
          key={file.path}
          turnId={turnId}
          file={file}
          reverted={reverted === "all" || reverted.includes(file.path)}
          open={isApply ? host.openAppliedFile : host.openFile}
          alsoOutside={outside.includes(file.path)}
        />
      ))}
      {!showsAll && files.length > FIRST_FILES && (
        <Button kind="link" onClick={() => setShowsAll(true)}>
          Show {plural(files.length - FIRST_FILES, "more file")}
        </Button>
      )}
      {leftOut.length > 0 && (
        <div class="outside-changes muted wrapped">
          Changed meanwhile by you or others, and never reverted: {leftOut.slice(0, FIRST_FILES).join(", ")}
          {leftOut.length > FIRST_FILES && ` and ${plural(leftOut.length - FIRST_FILES, "more file")}`}
        </div>
      )}
    </div>
  );
}

function heading(count: number, reverted: Turn["reverted"], verb: string): string {
  const files = plural(count, "file");
  if (reverted === "all") return `${files} reverted`;
  return reverted.length ? `${files} ${verb}, ${reverted.length} reverted` : `${files} ${verb}`;
}

interface FileRowProps {
  turnId: string;
  file: ChangedFile;
  reverted: boolean;
  /** Someone else changed it too while the turn ran. */
  alsoOutside: boolean;
  open: (path: string) => unknown;
}

function FileRow({ turnId, file: { path, kind, lines, withheld }, reverted, alsoOutside, open }: FileRowProps) {
  const exists = kind !== (reverted ? "add" : "delete");
  return (
    <div class={`changed-file ${reverted ? "reverted" : ""}`}>
      {withheld ? (
        <div title="Git ignores this file, so it may hold secrets and its text is not shown. It can be reverted.">
          <FileLabel path={path} kind={kind} />
          <span class="tag muted">ignored by git</span>
        </div>
      ) : (
        <button
          type="button"
          aria-label={`Show the changes to ${path}`}
          onClick={() => void host.openChange(turnId, path)}
        >
          <FileLabel path={path} kind={kind} />
          {lines && <LineCounts {...lines} />}
        </button>
      )}
      {exists && <IconButton icon="go-to-file" label={`Open ${path}`} title="Open file" onClick={() => open(path)} />}
      {alsoOutside ? (
        <Icon name="warning" tone="warning" label={`Someone else changed ${path} too, so it cannot be reverted`} />
      ) : reverted ? (
        <IconButton icon="redo" label={`Redo ${path}`} onClick={() => host.redo(turnId, path)} />
      ) : (
        <IconButton icon="discard" label={`Revert ${path}`} onClick={() => host.revert(turnId, path)} />
      )}
    </div>
  );
}
