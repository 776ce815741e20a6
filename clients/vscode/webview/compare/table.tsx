import type * as p from "hostler-client/protocol";

import { type ComparisonState, type Diffs, type EntryState, isBusy, type Outcome } from "../../common/compare";
import { plural } from "../../common/format";
import { useElapsed } from "../common/clock";
import { Button, Fold, Icon, IconButton } from "../common/controls";
import { LineCounts } from "../common/diff";
import { dollars, duration, tokens, withoutTerminalCodes } from "../common/words";
import { host } from "./host";

type Look = [label: string, icon: string, tone?: string];

const COLUMNS = ["Provider", "Outcome", "Check", "Changes", "Time", "Tokens", "Cost"];
const NOTHING = "–";
const OUTCOMES: Partial<Record<string, Look>> = {
  starting: ["Starting", "loading"],
  working: ["Working", "loading"],
  waiting: ["Needs your answer", "bell-dot", "warning"],
  completed: ["Completed", "check", "success"],
  failed: ["Failed", "error", "error"],
  interrupted: ["Interrupted", "debug-stop"],
  not_started: ["Not started", "error", "error"],
  discarded: ["Discarded", "trash"],
} satisfies Record<Outcome, Look>;

export function Table({ comparison, diffs }: { comparison: ComparisonState; diffs: Diffs }) {
  return (
    <>
      <div class="scrolls">
        <table aria-label="Results">
          <thead>
            <tr>
              {COLUMNS.map((column) => (
                <th scope="col">{column}</th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {comparison.entries.map((entry) => (
              <Row key={entry.provider} comparison={comparison} entry={entry} diff={diffs[entry.provider]} />
            ))}
          </tbody>
        </table>
      </div>
      {comparison.entries.map((entry) => (
        <CheckOutput key={entry.provider} entry={entry} />
      ))}
    </>
  );
}

interface RowProps {
  comparison: ComparisonState;
  entry: EntryState;
  diff?: p.SessionDiffResult;
}

function Row({ comparison: { task, applied }, entry, diff }: RowProps) {
  const { provider, title, hasSession, outcome, detail, usage } = entry;
  const [label, icon, tone] = OUTCOMES[outcome] ?? [outcome, "circle-outline"];
  const milliseconds = entry.milliseconds + useElapsed(entry.workingSince);
  const hasEnded = hasSession && !isBusy(entry) && outcome !== "not_started";
  const canApply = hasEnded && entry.check?.type !== "pending" && Boolean(diff?.changes.length);
  return (
    <tr class={outcome === "discarded" ? "muted" : ""}>
      <th scope="row">
        {hasSession ? (
          <Button
            kind="link"
            label={`Open the chat of ${title}`}
            title="Open the chat"
            onClick={() => host.openChat(provider)}
          >
            {title}
          </Button>
        ) : (
          title
        )}
      </th>
      <td class="outcome">
        <span class="with-icon">
          <Icon name={icon} tone={tone} />
          {label}
        </span>
        <div class={`detail muted ${tone === "error" ? "" : "ellipsis"}`} title={detail}>
          {detail}
        </div>
      </td>
      <td>{task.check ? <CheckCell entry={entry} canRun={hasEnded} /> : NOTHING}</td>
      <td>
        {diff ? plural(diff.changes.length, "file") : NOTHING}{" "}
        {diff && <LineCounts added={diff.added_lines} removed={diff.removed_lines} />}
      </td>
      <td>{milliseconds ? duration(milliseconds) : NOTHING}</td>
      <td>{usage ? `${tokens(usage.input_tokens)} in, ${tokens(usage.output_tokens)} out` : NOTHING}</td>
      <td>{usage?.cost_usd === undefined ? NOTHING : dollars(usage.cost_usd)}</td>
      <td>
        {outcome === "waiting" ? (
          <Button label={`Answer ${title}`} onClick={() => host.openChat(provider)}>
            Answer
          </Button>
        ) : applied && !applied.undone ? null : outcome === "not_started" ? (
          <Button label={`Try ${title} again`} onClick={() => host.retry(provider)}>
            Try Again
          </Button>
        ) : (
          hasSession && (
            <Button kind="primary" label={`Apply ${title}`} disabled={!canApply} onClick={() => host.apply(provider)}>
              Apply
            </Button>
          )
        )}
      </td>
    </tr>
  );
}

function CheckCell({ entry: { provider, title, check }, canRun }: { entry: EntryState; canRun: boolean }) {
  const isPending = check?.type === "pending";
  return (
    <span class="with-icon">
      {!check && NOTHING}
      {isPending && <Icon name="loading" label="Checking" />}
      {check?.type === "error" && <span class="warning">No result</span>}
      {check?.type === "done" &&
        (check.exit_code ? <span class="error">Failed ({check.exit_code})</span> : <span class="success">Passed</span>)}
      {canRun && !isPending && (
        <IconButton icon="refresh" label={`Run the check for ${title}`} onClick={() => host.runCheck(provider)} />
      )}
    </span>
  );
}

function CheckOutput({ entry: { title, check, hasSession } }: { entry: EntryState }) {
  const text = check?.type === "done" ? check.output : check?.type === "error" && check.message;
  if (!text || !hasSession) return null;
  return (
    <Fold class="check-output" summary={<span>Output of the check for {title}</span>}>
      {() => <pre class="output box">{withoutTerminalCodes(text)}</pre>}
    </Fold>
  );
}
