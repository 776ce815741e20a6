import { useRef } from "preact/hooks";

import { textOf } from "../../../common/format";
import { journal } from "../model/journal";

/** Steps through earlier prompts, as a shell does. It gives nothing once the user has typed, so no text is lost. */
export function useRecall(text: string): (older: boolean) => string | undefined {
  const shown = useRef({ index: 0, text: "" });
  return (older) => {
    if (text && text !== shown.current.text) return undefined;
    const texts = ["", ...promptsNewestFirst()];
    const index = (text ? shown.current.index : 0) + (older ? 1 : -1);
    const recalled = texts[index];
    if (recalled !== undefined) shown.current = { index, text: recalled };
    return recalled;
  };
}

function promptsNewestFirst(): Set<string> {
  const blocks = journal.transcript.turns.flatMap((turn) => turn.blocks);
  return new Set(blocks.flatMap((block) => (block.type === "prompt" && textOf(block.input)) || []).reverse());
}
