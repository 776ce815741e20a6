import { useRef } from "preact/hooks";

import { textOf } from "../../../common/format";
import { host } from "../host";
import { journal } from "../model/journal";
import type { DraftBox } from "./draft";

/** Steps through the session's earlier prompts and then the folder's, as a shell does. It never replaces typed text. */
export function useRecall(draft: DraftBox) {
  const shown = useRef({ index: 0, text: "" });
  const ofFolder = useRef<string[] | undefined>(undefined);
  const isUntouched = () => ["", shown.current.text].includes(draft.currentText());

  async function step(older: boolean): Promise<void> {
    const index = (draft.currentText() ? shown.current.index : 0) + (older ? 1 : -1);
    const own = new Set(["", ...promptsNewestFirst()]);
    if (index >= own.size) ofFolder.current ??= await host.listPrompts();
    const text = [...new Set([...own, ...(ofFolder.current ?? [])])][index];
    if (text === undefined || !isUntouched()) return;
    shown.current = { index, text };
    draft.change({ text });
  }
  return { isUntouched, step };
}

function promptsNewestFirst(): string[] {
  const blocks = journal.transcript.turns.flatMap((turn) => turn.blocks);
  return blocks.flatMap((block) => (block.type === "prompt" ? textOf(block.input) : [])).reverse();
}
