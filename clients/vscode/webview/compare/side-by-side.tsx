import type * as p from "hostler-client/protocol";
import { useMemo, useState } from "preact/hooks";

import type { Diffs, EntryState } from "../../common/compare";
import { plural } from "../../common/format";
import { Button, IconButton } from "../common/controls";
import { DiffBox } from "../common/diff";
import { host } from "./host";

const FILES_AT_A_TIME = 20;

interface Column {
  provider: string;
  title: string;
  changes: Map<string, p.FileChange>;
}

/** A column for each provider that has finished, and a row for each file that any of them changed. */
export function SideBySide({ entries, diffs }: { entries: EntryState[]; diffs: Diffs }) {
  const [limit, setLimit] = useState(FILES_AT_A_TIME);
  // The entries change with every event of a running turn, and highlighting all the diffs again would be slow.
  const names = entries.map(({ title }) => title).join();
  return useMemo(() => {
    const columns = entries.flatMap(({ provider, title }) => {
      const changes = diffs[provider]?.changes;
      return changes ? { provider, title, changes: new Map(changes.map((change) => [change.path, change])) } : [];
    });
    const paths = [...new Set(columns.flatMap(({ changes }) => [...changes.keys()]))].sort();
    if (paths.length === 0) return null;
    return (
      <section class="side-by-side scrolls" aria-label="Changes">
        <div class="columns">
          {columns.map(({ title }) => (
            <h2>{title}</h2>
          ))}
        </div>
        {paths.slice(0, limit).map((path) => (
          <div class="columns" key={path}>
            {columns.map((column) => (
              <Cell key={column.provider} path={path} column={column} columns={columns} />
            ))}
          </div>
        ))}
        {paths.length > limit && (
          <Button kind="link" onClick={() => setLimit(limit + FILES_AT_A_TIME)}>
            Show more of {plural(paths.length, "file")}
          </Button>
        )}
      </section>
    );
  }, [names, diffs, limit]);
}

function Cell({ path, column, columns }: { path: string; column: Column; columns: Column[] }) {
  const { provider, title, changes } = column;
  const change = changes.get(path);
  if (!change) return <div class="unchanged muted ellipsis">{path} is unchanged</div>;
  if (change.withheld) return <DiffBox change={change} />;
  const others = columns.filter((other) => other !== column && other.changes.has(path));
  return (
    <DiffBox change={change}>
      {others.map((other) => (
        <Button
          kind="quiet"
          label={`Compare ${path} of ${title} with ${other.title}`}
          title={`Compare with the file of ${other.title} in the diff editor`}
          onClick={() => host.openChange(provider, path, other.provider)}
        >
          ↔ {other.title}
        </Button>
      ))}
      <IconButton
        icon="diff"
        label={`Open ${path} of ${title} in the diff editor`}
        onClick={() => host.openChange(provider, path)}
      />
    </DiffBox>
  );
}
