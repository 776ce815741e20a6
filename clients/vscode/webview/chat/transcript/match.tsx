/** Marks what a search found. */
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";

import { placesOf } from "../../../common/format";
import type { Mark } from "../model/journal";

export const MarkContext = createContext<Mark | undefined>(undefined);

/** Only the one that was found is wrapped, so the layout of all others stays as it is. */
export function Markable({ id, children }: { id: string; children: ComponentChildren }) {
  return useContext(MarkContext)?.key === id ? <div class="match">{children}</div> : <>{children}</>;
}

/** Highlights the words in the marked part, and scrolls the first of them into view. */
export function showMark(viewport: Element, { query }: Mark): void {
  const marked = viewport.querySelector(".match");
  if (!marked) return;
  const ranges: Range[] = [];
  const texts = document.createTreeWalker(marked, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node; node = texts.nextNode()) {
    for (const [start, end] of placesOf(query, node.textContent ?? "")) {
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, end);
      ranges.push(range);
    }
  }
  CSS.highlights.set("match", new Highlight(...ranges));
  const { top } = (ranges[0] ?? marked).getBoundingClientRect();
  viewport.scrollBy({ top: top - viewport.getBoundingClientRect().top - viewport.clientHeight / 3 });
}
