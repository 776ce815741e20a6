import { useLayoutEffect, useState } from "preact/hooks";

import type { ChatState, Draft } from "../../common/chat";
import { folderOf } from "../../common/sessions";
import { vscode } from "../common/bridge";
import { mount } from "../common/mount";
import { setWorkspace } from "../common/words";
import { Announcer } from "./announcer";
import { Banners } from "./banners";
import { Composer } from "./composer/composer";
import { sent } from "./composer/draft";
import { focusComposer } from "./composer/focus";
import { StatusLine } from "./composer/status-line";
import { HeldContext } from "./held";
import { host, onPush } from "./host";
import { waitsForResume } from "./model/blocks";
import { useJournal } from "./model/journal";
import { StatusCard } from "./status-card";
import { Plan } from "./transcript/plan";
import { TranscriptView } from "./transcript/transcript";
import { Worktree } from "./worktree";

import "./chat.css";

function Chat() {
  const { transcript, loaded } = useJournal();
  const [state, setState] = useState<ChatState>({ connection: { type: "ready" }, trusted: true });
  const [draft, setDraft] = useState<Draft>();
  const [showsStatus, setShowsStatus] = useState(false);
  const busy = transcript.turns.some((turn) => turn.state !== "done");
  const isHeld = transcript.turns.some((turn) => waitsForResume(turn, state.session));
  const worktree = state.session?.worktree;
  const plan = transcript.running?.plan;

  useLayoutEffect(() => {
    void host.open().then(setDraft);
    sent.addEventListener("sent", () => setShowsStatus(false));
    return onPush((push) => {
      if (push.type !== "state") return;
      const { session } = push.state;
      if (session) vscode.setState({ sessionId: session.session_id });
      if (session) setWorkspace(folderOf(session));
      setState(push.state);
    });
  }, []);

  /** Escape leaves a box or closes the status. Only when it has nothing else to do does it interrupt. */
  function onKeyDown({ key, isComposing, repeat, target }: KeyboardEvent): void {
    if (key !== "Escape" || isComposing || repeat) return;
    if (target instanceof HTMLInputElement) focusComposer();
    else if (showsStatus) setShowsStatus(false);
    else if (busy) void host.interrupt();
  }

  return (
    <HeldContext.Provider value={isHeld}>
      <main class={`chat ${state.inSideBar ? "in-side-bar" : ""}`} onKeyDown={onKeyDown}>
        <TranscriptView state={state} />
        <div class="dock column">
          {plan && plan.length > 0 && <Plan steps={plan} live inSideBar={state.inSideBar} />}
          {worktree && loaded && <Worktree folder={worktree} settledSeq={transcript.settledSeq} busy={busy} />}
          {showsStatus && <StatusCard state={state} close={() => setShowsStatus(false)} />}
          <Banners state={state} />
          {draft && <Composer state={state} initial={draft} busy={busy} showStatus={() => setShowsStatus(true)} />}
          <StatusLine status={state.status} />
        </div>
        <Announcer transcript={transcript} />
      </main>
    </HeldContext.Provider>
  );
}

mount(<Chat />);
