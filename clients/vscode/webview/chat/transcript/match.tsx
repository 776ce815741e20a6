/** Marks what a search found. */
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";

import { placesOf } from "../../../common/format";
import type { Mark } from "../model/journal";

export const MarkContext = createContext<Mark | undefined>(undefined);

/** Only the one that was found is wrapped, so the layout of all others stays as it is. */
export function Markable({ id, children }: { id: string; children: ComponentChildren }) {
  const mark = useContext(MarkContext);
  return mark?.key === id ? <Marked mark={mark}>{children}</Marked> : <>{children}</>;
}

function Marked({ mark, children }: { mark: Mark; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (element.current) show(element.current, mark.query);
  }, [mark]);
  return (
    <div class="match" ref={element}>
      {children}
    </div>
  );
}

/** Highlights the words in the marked part, and scrolls the first of them into view. */
function show(marked: Element, query: string): void {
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
  marked.closest(".viewport")?.scrollBy({ top: top - innerHeight / 3 });
}
