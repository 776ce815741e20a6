import "./diff.css";

import type * as p from "hostler-client/protocol";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";

import { countLines, linesOf } from "../../common/diff";
import { baseName, extensionOf, plural } from "../../common/format";
import { Button, Icon } from "./controls";
import { highlighted } from "./highlight";
import { shortened, visible } from "./words";

const FIRST_LINES = 200;
const SIGNS = { added: "+", removed: "-", context: " ", gap: "⋯" };
const KIND_ICONS: Partial<Record<string, [icon: string, label: string]>> = {
  add: ["diff-added", "Added"],
  update: ["diff-modified", "Modified"],
  delete: ["diff-removed", "Deleted"],
};

export function FileLabel({ path, kind = "" }: { path: string; kind?: string }) {
  const [icon, label] = KIND_ICONS[kind] ?? ["file"];
  const name = baseName(path);
  return (
    <>
      <Icon name={icon} label={label} tone={`kind-${kind}`} />
      <span class="file-label ellipsis" title={path}>
        {visible(name)} <span class="muted folder">{visible(shortened(path).slice(0, -name.length - 1))}</span>
      </span>
    </>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="line-counts">
      {added > 0 && <span class="kind-add">+{added}</span>} {removed > 0 && <span class="kind-delete">−{removed}</span>}
    </span>
  );
}

/** `children` are the buttons of its heading. */
export function DiffBox({ change, children }: { change: p.FileChange; children?: ComponentChildren }) {
  const lines = useMemo(() => linesOf(change.diff), [change]);
  const [whole, setWhole] = useState(false);
  const language = extensionOf(change.path);
  return (
    <div class="diff box">
      <div class="box-head">
        <FileLabel path={change.path} kind={change.kind} />
        <LineCounts {...countLines(lines)} />
        <span class="spacer" />
        {children}
      </div>
      {lines.length > 0 ? (
        <pre>
          <code>
            {(whole ? lines : lines.slice(0, FIRST_LINES)).map(({ kind, text }) => (
              <span class={`diff-line diff-${kind}`}>
                <span class="diff-sign">{SIGNS[kind]}</span>
                {highlighted(text, language)}
              </span>
            ))}
          </code>
        </pre>
      ) : (
        change.diff && <pre class="output">{visible(change.diff)}</pre>
      )}
      {!whole && lines.length > FIRST_LINES && (
        <Button kind="link" onClick={() => setWhole(true)}>
          Show {plural(lines.length - FIRST_LINES, "more line")}
        </Button>
      )}
    </div>
  );
}
