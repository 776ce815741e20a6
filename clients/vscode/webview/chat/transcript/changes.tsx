import { useRef, useState } from "preact/hooks";

import type { ChangeSummary } from "../../../common/chat";
import { plural } from "../../../common/format";
import { Button, IconButton } from "../../common/controls";
import { host } from "../host";
import { FileLabel, LineCounts } from "./diff";
import { useOnSeen } from "./visibility";

const FIRST_FILES = 8;

export function Changes({ turnId, paths, reverted }: { turnId: string; paths: string[]; reverted: boolean }) {
  const [summaries, setSummaries] = useState<ChangeSummary[]>();
  const [whole, setWhole] = useState(false);
  const asked = useRef(false);
  const card = useOnSeen(() => {
    // The counts are an extra: without them the list still works, and a click says what is wrong.
    if (!asked.current) host.summarize(turnId).then(setSummaries, () => (asked.current = false));
    asked.current = true;
  });
  const files: (Partial<ChangeSummary> & { path: string })[] = summaries ?? paths.map((path) => ({ path }));
  return (
    <div ref={card} class={`changes box ${reverted ? "reverted" : ""}`} role="group" aria-label="Changed files">
      <div class="box-head">
        <span class="ellipsis">
          {plural(files.length, "file")} {reverted ? "reverted" : "changed"}
        </span>
        <span class="spacer" />
        <Button
          kind="quiet"
          icon="diff-multiple"
          title="Open all in the diff editor"
          onClick={() => host.review(turnId)}
        >
          Review
        </Button>
        {!reverted && (
          <Button kind="quiet" icon="discard" title="Undo this turn's changes" onClick={() => host.revert(turnId)}>
            Revert
          </Button>
        )}
      </div>
      {(whole ? files : files.slice(0, FIRST_FILES)).map(({ path, kind, added = 0, removed = 0 }) => (
        <div class="changed-file">
          <button
            type="button"
            aria-label={`Show the changes to ${path}`}
            onClick={() => void host.openChange(turnId, path)}
          >
            <FileLabel path={path} kind={kind} />
            <LineCounts added={added} removed={removed} />
          </button>
          {kind !== "delete" && (
            <IconButton
              icon="go-to-file"
              label={`Open ${path}`}
              title="Open file"
              onClick={() => host.openFile(path)}
            />
          )}
        </div>
      ))}
      {!whole && files.length > FIRST_FILES && (
        <Button kind="link" onClick={() => setWhole(true)}>
          Show {plural(files.length - FIRST_FILES, "more file")}
        </Button>
      )}
    </div>
  );
}
