import { useMemo } from "preact/hooks";

import { Details, Fold, Icon, Prose } from "../../common/controls";
import { withoutTerminalCodes } from "../../common/words";
import { Markdown } from "../markdown/markdown";
import type { Block, NoticeBlock, TextBlock } from "../model/blocks";
import { ApprovalCard, Refusal } from "./approval";
import { MadeFile } from "./made-file";
import { Markable } from "./match";
import { Prompt } from "./prompt";
import { ToolCard } from "./tool";

const NOTICE_ICONS: Partial<Record<string, { name: string; tone?: string }>> = {
  retrying: { name: "sync", tone: "warning" },
  context_lost: { name: "warning", tone: "warning" },
  provider_failed: { name: "warning", tone: "warning" },
  mcp_failed: { name: "warning", tone: "warning" },
  setting_ignored: { name: "warning", tone: "warning" },
  context_cleared: { name: "clear-all" },
  context_compacted: { name: "fold" },
  provider_switched: { name: "arrow-swap" },
  worktree_applied: { name: "git-merge" },
  turn_reverted: { name: "discard" },
  turn_reapplied: { name: "redo" },
};

export function BlockView({ block }: { block: Block }) {
  return useMemo(() => <Markable id={block.key}>{drawn(block)}</Markable>, [block, block.seq]);
}

function drawn(block: Block) {
  switch (block.type) {
    case "prompt":
      return <Prompt prompt={block} />;
    case "message":
      return (
        <div class="message">
          <Markdown text={block.text} done={block.done} />
        </div>
      );
    case "reasoning":
      return <Reasoning reasoning={block} />;
    case "tool":
      return <ToolCard tool={block} />;
    case "approval":
      return <ApprovalCard approval={block} />;
    case "refusal":
      return <Refusal refusal={block.refusal} />;
    case "file":
      return <MadeFile path={block.path} />;
    case "notice":
      return block.notice.code === "worktree_setup" ? <SetupOutput block={block} /> : <Notice block={block} />;
  }
}

function Reasoning({ reasoning: { text, done } }: { reasoning: TextBlock }) {
  const gist = text.trimStart().slice(0, 200).split("\n")[0]?.replaceAll("**", "");
  const summary = (
    <>
      <Icon name="lightbulb" />
      <span class="ellipsis">
        {done ? "Thought" : "Thinking"}: <em>{gist}</em>
      </span>
    </>
  );
  return (
    <Fold class="step reasoning" summary={summary}>
      {() => <Markdown text={text} done={done} />}
    </Fold>
  );
}

/** The notice's first line is hostler's, and the rest is what the set-up command printed. */
function SetupOutput({ block: { notice } }: { block: NoticeBlock }) {
  const [heading, ...output] = notice.message.split("\n");
  const summary = (
    <>
      <Icon name="tools" />
      <span>{heading}</span>
    </>
  );
  return (
    <Fold class="step" summary={summary} open={output.length > 0}>
      {() => (
        <div class="box tail">
          <pre class="output">{withoutTerminalCodes(output.join("\n")) || "No output."}</pre>
        </div>
      )}
    </Fold>
  );
}

function Notice({ block: { notice } }: { block: NoticeBlock }) {
  return (
    <div class="notice step" role="note">
      <Icon {...(NOTICE_ICONS[notice.code] ?? { name: "info" })} />
      <div class="wrapped">
        <Prose text={notice.message} />
        <Details text={notice.detail} />
      </div>
    </div>
  );
}
