import { useEffect, useRef } from "preact/hooks";

/** Calls `onSeen` when the element comes into view, and again if it is in view when `key` changes. */
export function useOnSeen(onSeen: () => unknown, key?: unknown) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && onSeen());
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [key]);
  return element;
}
