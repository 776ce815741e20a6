/** Reads a session's journal backwards, a page at a time. */
import type * as p from "hostler-client/protocol";

import type { History } from "../../common/chat";
import type { Server } from "../server/server";

const PAGE_EVENTS = 200;
const LONG_TURN_EVENTS = 800;
const MAX_PAGE_EVENTS = 10_000;

export async function readEarlier(server: Server, session_id: string, before_seq?: number, limit = PAGE_EVENTS) {
  const { events, has_more } = await server.eventsRead({ session_id, before_seq, limit, deltas: false });
  return { events, hasEarlier: has_more } satisfies History;
}

/** Reads on until it has `untilSeq`, and some of what led up to it. */
export async function readBackTo(server: Server, session_id: string, beforeSeq: number, untilSeq: number) {
  const pages: History[] = [];
  for (let first = beforeSeq; first > untilSeq;) {
    const page = await readEarlier(
      server,
      session_id,
      first,
      Math.min(first - untilSeq + PAGE_EVENTS, MAX_PAGE_EVENTS),
    );
    pages.unshift(page);
    first = page.hasEarlier ? (page.events[0]?.seq ?? 0) : 0;
  }
  return { events: pages.flatMap(({ events }) => events), hasEarlier: pages[0]?.hasEarlier ?? true } satisfies History;
}

/** The newest page of events, and earlier ones until `isEnough`. */
export async function readLatest(server: Server, session_id: string): Promise<History> {
  const [{ pending_approvals }, latest] = await Promise.all([
    server.sessionRead({ session_id }),
    readEarlier(server, session_id),
  ]);
  let history = latest;
  while (history.hasEarlier && !isEnough(history.events, pending_approvals)) {
    const earlier = await readEarlier(server, session_id, history.events[0]?.seq, history.events.length);
    history = { events: earlier.events.concat(history.events), hasEarlier: earlier.hasEarlier };
  }
  return history;
}

/** Whether `events` has each unfinished item whole, each open approval, and each message that is still queued. */
function isEnough(events: p.SessionEvent[], pending: p.ApprovalRequested[]): boolean {
  const holds = ({ approval_id }: p.ApprovalRequested) =>
    events.some(({ event }) => event.type === "approval_requested" && event.approval_id === approval_id);
  const beginsInItem = /_(delta|output)$/.test(events[0]?.event.type ?? "");
  if (beginsInItem || !pending.every(holds)) return false;
  return hasStartedPrompt(events) || (events.length >= LONG_TURN_EVENTS && lastTurnRanToItsEnd(events));
}

/** Turns start in order, so each message that is still queued comes after the prompt of a turn that has started. */
function hasStartedPrompt(events: p.SessionEvent[]): boolean {
  const prompted = new Set<string | undefined>();
  for (const { event, turn_id } of events) {
    if (event.type === "user_message") prompted.add(turn_id);
    else if (event.type === "turn_started" && prompted.has(turn_id)) return true;
  }
  return false;
}

/** A queued message would have started after such a turn, so a long one need not be read back to its prompt. */
function lastTurnRanToItsEnd(events: p.SessionEvent[]): boolean {
  const last = events.findLast(({ event }) => event.type === "turn_started" || event.type === "turn_completed")?.event;
  return last?.type === "turn_completed" && last.status === "completed";
}
