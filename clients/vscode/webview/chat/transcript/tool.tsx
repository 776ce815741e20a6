import { Fold, Icon } from "../../common/controls";
import { highlighted } from "../../common/highlight";
import { shortened, visible, withoutTerminalCodes } from "../../common/words";
import type { ToolBlock } from "../model/blocks";
import { Diff } from "./diff";

const SHOWN_WHOLE_CHARS = 24;
const SHOWN_DIFF_CHARS = 1500;
const ICONS: Partial<Record<string, string>> = {
  command: "terminal",
  edit: "edit",
  read: "eye",
  search: "search",
  mcp: "plug",
  subagent: "organization",
};

export function ToolCard({ tool }: { tool: ToolBlock }) {
  const { start, end, output } = tool;
  const isCommand = start.kind === "command";
  const summary = (
    <>
      <Icon name={ICONS[start.kind] ?? "tools"} />
      <span class={`ellipsis ${isCommand ? "mono" : ""}`} title={start.title}>
        {visible(isCommand ? start.title : shortened(start.title))}
      </span>
      <Outcome tool={tool} />
    </>
  );
  const open = isShortUnseenEdit(tool) || (output !== "" && (!end || end.status === "failed"));
  return (
    <Fold class={`step tool ${start.parent_item_id ? "nested" : ""}`} summary={summary} open={open}>
      {() => <ToolBody tool={tool} />}
    </Fold>
  );
}

/** An edit that ran without asking shows its diff at once, as in the CLIs. */
function isShortUnseenEdit({ end, asked }: ToolBlock): boolean {
  const size = (end?.changes ?? []).reduce((sum, { diff }) => sum + diff.length, 0);
  return !asked && size > 0 && size <= SHOWN_DIFF_CHARS;
}

function Outcome({ tool: { end, waiting } }: { tool: ToolBlock }) {
  if (!end) return waiting ? <span class="tag">waiting</span> : <Icon name="loading" label="Running" />;
  if (end.status === "completed") return <Icon name="check" label="Completed" tone="success" />;
  if (end.status !== "failed") return <span class="tag">{end.status}</span>;
  return <span class="tag error">{end.exit_code ? `exit ${end.exit_code}` : "failed"}</span>;
}

function ToolBody({ tool: { start, end, output } }: { tool: ToolBlock }) {
  if (end?.changes?.length) return end.changes.map((change) => <Diff change={change} proposed={false} />);
  const command = start.kind === "command" && start.input?.command;
  const input = typeof command === "string" ? command : start.input && JSON.stringify(start.input, null, 2);
  return (
    <div class="box">
      {input && !(input === start.title && input.length <= SHOWN_WHOLE_CHARS) && (
        <pre class="output input">{highlighted(input, typeof command === "string" ? "bash" : "json")}</pre>
      )}
      {output ? (
        <div class="tail">
          <pre class="output">{withoutTerminalCodes(output)}</pre>
        </div>
      ) : (
        <div class="output muted">{end ? "No output." : "No output yet."}</div>
      )}
    </div>
  );
}
