import type { Transcript } from "./model/transcript";

const SPOKEN_CHARS = 2000;

/** Tells a screen reader what happens: the turn begins, an answer is needed, or the reply has come. */
export function Announcer({ transcript }: { transcript: Transcript }) {
  return (
    <div class="for-readers" aria-live="polite" aria-atomic>
      {news(transcript)}
    </div>
  );
}

function news({ pendingApprovals: [pending], running, turns }: Transcript): string {
  if (pending) return `Needs your answer: ${pending.request.title}`;
  if (running) return "Working";
  const last = turns.at(-1);
  if (!last?.end) return "";
  const messages = last.blocks.flatMap((block) => (block.type === "message" ? block.text : []));
  const text = last.end.error?.message ?? messages.at(-1) ?? "";
  return `Turn ${last.end.status}. ${text.slice(0, SPOKEN_CHARS)}`;
}
