import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 24;

/** Follows the end until the user scrolls away, and keeps their place when an earlier page is put on top. */
export function useScrolling(firstSeq?: number) {
  const viewport = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const last = useRef({ top: 0, toEnd: 0 });
  const [away, setAway] = useState(false);

  function note(): void {
    if (!viewport.current) return;
    const { scrollTop, scrollHeight, clientHeight } = viewport.current;
    const toEnd = scrollHeight - scrollTop;
    if (toEnd - clientHeight <= NEAR_END_PX) following.current = true;
    else if (scrollTop < last.current.top) following.current = false;
    last.current = { top: scrollTop, toEnd };
    setAway(!following.current);
  }

  function toEnd(): void {
    following.current = true;
    viewport.current?.scrollTo({ top: viewport.current.scrollHeight });
    note();
  }

  /** What the user unfolds must not be pushed out of sight. */
  function holdOnFold({ target }: Event): void {
    if (target instanceof Element && target.closest(".turn-done .fold-head")) following.current = false;
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => (following.current ? toEnd() : note()));
    for (const element of [viewport.current, viewport.current?.firstElementChild])
      if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (following.current) toEnd();
    else viewport.current?.scrollTo({ top: viewport.current.scrollHeight - last.current.toEnd });
  }, [firstSeq]);

  return { props: { ref: viewport, onScroll: note, onClick: holdOnFold }, away, toEnd };
}
