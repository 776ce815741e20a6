import { useMemo } from "preact/hooks";

import { baseName, textOf, withRange } from "../../../common/format";
import { Button, Fold, Icon, Prose } from "../../common/controls";
import { withoutTerminalCodes } from "../../common/words";
import { host } from "../host";
import { Markdown } from "../markdown/markdown";
import type { Block, NoticeBlock, PromptBlock, TextBlock } from "../model/blocks";
import { ApprovalCard, Refusal } from "./approval";
import { MadeFile } from "./made-file";
import { Markable } from "./match";
import { ToolCard } from "./tool";

const NOTICE_ICONS: Partial<Record<string, { name: string; tone?: string }>> = {
  retrying: { name: "sync", tone: "warning" },
  context_lost: { name: "warning", tone: "warning" },
  provider_failed: { name: "warning", tone: "warning" },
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

function Prompt({ prompt: { input } }: { prompt: PromptBlock }) {
  const text = textOf(input);
  const attached = input.filter((part) => part.type !== "text");
  return (
    <div class="prompt">
      <h2 class="for-readers">You said</h2>
      {text && <div class="prompt-text">{text}</div>}
      {attached.length > 0 && (
        <div class="chips">
          {attached.map((part) =>
            part.type === "image" ? (
              <img src={`data:${part.media_type};base64,${part.data}`} alt="Attached image" />
            ) : (
              <span class="chip">
                <Button
                  kind="quiet"
                  icon="file"
                  title={part.path}
                  onClick={() => host.openFile(part.path, part.range?.start_line)}
                >
                  {withRange(baseName(part.path), part.range)}
                </Button>
              </span>
            ),
          )}
        </div>
      )}
    </div>
  );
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
      <span class="wrapped">
        <Prose text={notice.message} />
      </span>
    </div>
  );
}
