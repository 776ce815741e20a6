import "./composer.css";

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { ChatState, Draft } from "../../../common/chat";
import { HeldContext } from "../held";
import { host } from "../host";
import { journal } from "../model/journal";
import { Chips } from "./chips";
import { Completions, LIST_ID, optionId, type Suggestion, useCompletion } from "./completion";
import { useDraft } from "./draft";
import { COMPOSER_ID, focusConversation, keepFocusInComposer } from "./focus";
import { useRecall } from "./recall";
import { UnknownCommandWarning, useSending } from "./sending";
import { Toolbar } from "./toolbar";

interface Props {
  state: ChatState;
  initial: Draft;
  busy: boolean;
  showStatus: () => void;
}

export function Composer({ state, initial, busy, showStatus }: Props) {
  const draft = useDraft(initial);
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const completion = useCompletion(draft.text.slice(0, caret), state.status?.provider);
  const completing = completion.items.length > 0;
  const isEmpty = !draft.text.trim() && draft.attachments.length === 0;
  const steers = (journal.transcript.started?.capabilities ?? state.capabilities)?.steering;
  const isHeld = useContext(HeldContext);
  const warm = useWarming(state, journal.loaded && !isHeld);
  const recall = useRecall(draft);
  const sending = useSending(draft, showStatus);
  const send = (queue = false) => sending.send(busy && !queue);

  useLayoutEffect(() => {
    box.current?.setSelectionRange(initial.text.length, initial.text.length);
    return keepFocusInComposer();
  }, []);

  function onInput({ value, selectionStart }: HTMLTextAreaElement): void {
    warm();
    draft.change({ text: value });
    setCaret(selectionStart);
  }

  function accept({ text, file }: Suggestion): void {
    if (!box.current) return;
    box.current.setRangeText(text, caret - completion.word.length, caret, "end");
    onInput(box.current);
    if (file) draft.attach([file]);
  }

  /** What a key does, if it is one of ours. */
  function actionOf({ key, shiftKey, altKey, ctrlKey, metaKey, repeat }: KeyboardEvent): (() => unknown) | undefined {
    const item = completion.items[completion.index];
    if (item && !shiftKey) {
      if (key === "ArrowDown" || key === "ArrowUp") return () => completion.move(key === "ArrowUp" ? -1 : 1);
      if (key === "Escape") return completion.dismiss;
      if (key === "Tab" || (key === "Enter" && item.label !== draft.text)) return () => accept(item);
    }
    if (key === "Tab" && shiftKey && state.status?.modes.length !== 0) return () => repeat || host.cycleMode();
    if (key === "ArrowUp" && (ctrlKey || metaKey) && !draft.text) return focusConversation;
    if ((key === "ArrowUp" || key === "ArrowDown") && !shiftKey) return recallAction(key === "ArrowUp");
    if (key !== "Enter" || shiftKey) return undefined;
    if (repeat) return () => undefined; // A held key must neither allow a request nor pass a warning.
    return (ctrlKey || metaKey) && isEmpty ? allowFirst : () => send(altKey);
  }

  /** Within a text of several lines the arrows move the caret. */
  function recallAction(older: boolean): (() => unknown) | undefined {
    const at = box.current?.selectionStart;
    const hasMoreLines = (older ? draft.text.slice(0, at) : draft.text.slice(at)).includes("\n");
    return recall.isUntouched() && !hasMoreLines ? () => recall.step(older) : undefined;
  }

  function onKeyDown(event: KeyboardEvent): void {
    const action = event.isComposing ? undefined : actionOf(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  function takeImages(event: Event, data: DataTransfer | null): void {
    // Office programs put a picture of the text beside the text itself.
    if (!data?.files.length || data.types.includes("text/rtf")) return;
    event.preventDefault();
    void draft.attachImages([...data.files]);
  }

  return (
    <>
      {sending.unknown && <UnknownCommandWarning unknown={sending.unknown} draft={draft} send={send} />}
      <div class="composer" onDrop={(event) => takeImages(event, event.dataTransfer)}>
        {completing && <Completions items={completion.items} index={completion.index} accept={accept} />}
        <Chips
          attachments={draft.attachments}
          suggestion={state.suggestion}
          onChange={(attachments) => draft.change({ attachments })}
        />
        <textarea
          id={COMPOSER_ID}
          ref={box}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={completing ? LIST_ID : undefined}
          aria-activedescendant={completing ? optionId(completion.index) : undefined}
          placeholder={
            busy
              ? `${steers ? "Steer the turn" : "Queue a message"}, or Escape to interrupt`
              : `Message ${state.agentName ?? state.status?.provider_title ?? "the agent"}`
          }
          value={draft.text}
          onInput={({ currentTarget }) => onInput(currentTarget)}
          onKeyUp={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onClick={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onBlur={() => setCaret(0)}
          onKeyDown={onKeyDown}
          onPaste={(event) => takeImages(event, event.clipboardData)}
        />
        <Toolbar status={state.status} busy={busy} canSend={!isEmpty} send={send} attach={draft.attach} />
      </div>
    </>
  );
}

/** Reading a session starts nothing. Typing starts its provider, once, so that it is warm for the prompt. */
function useWarming({ trusted, session }: ChatState, isSafe: boolean): () => void {
  const asked = useRef(false);
  if (session?.status !== "stopped") asked.current = false;
  return () => {
    if (asked.current || !isSafe || !trusted || session?.status !== "stopped") return;
    asked.current = true;
    host.warm().catch(() => undefined); // Sending will say what is wrong.
  };
}

function allowFirst(): void {
  const request = journal.transcript.pendingApprovals[0]?.request;
  if (request && !request.questions?.length) void host.respond({ approval_id: request.approval_id, decision: "allow" });
}
