import { useEffect, useMemo, useState } from "preact/hooks";

/** The milliseconds since a time, or 0 without one. The component is drawn again each second. */
export function useElapsed(time?: string): number {
  // A remote server's clock may be ahead of ours.
  const since = useMemo(() => time && Math.min(Date.now(), Date.parse(time)), [time]);
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = time ? setInterval(() => setNow(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [time]);
  return since ? Date.now() - since : 0;
}
