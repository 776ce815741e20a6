import { useLayoutEffect, useState } from "preact/hooks";

import type { ChatState, Draft } from "../../common/chat";
import { folderOf } from "../../common/sessions";
import { vscode } from "../common/bridge";
import { mount } from "../common/mount";
import { setWorkspace } from "../common/words";
import { Announcer } from "./announcer";
import { Banners } from "./banners";
import { Composer } from "./composer/composer";
import { Meters } from "./composer/meters";
import { host, onPush } from "./host";
import { useJournal } from "./model/journal";
import { Plan } from "./transcript/plan";
import { TranscriptView } from "./transcript/transcript";
import { Worktree } from "./worktree";

import "./chat.css";

function Chat() {
  const { transcript, loaded } = useJournal();
  const [state, setState] = useState<ChatState>({ connection: { type: "ready" }, trusted: true, commands: [] });
  const [draft, setDraft] = useState<Draft>();
  const busy = transcript.turns.some((turn) => turn.state !== "done");
  const worktree = state.session?.worktree;
  const plan = transcript.running?.plan;

  useLayoutEffect(() => {
    void host.open().then(setDraft);
    return onPush((push) => {
      if (push.type !== "state") return;
      const { session } = push.state;
      if (session) vscode.setState({ sessionId: session.session_id });
      if (session) setWorkspace(folderOf(session));
      setState(push.state);
    });
  }, []);

  const onKeyDown = ({ key, isComposing }: KeyboardEvent) =>
    key === "Escape" && !isComposing && busy && void host.interrupt();

  return (
    <main class="chat" onKeyDown={onKeyDown}>
      <TranscriptView state={state} />
      <div class="dock column">
        {plan && plan.length > 0 && <Plan steps={plan} live />}
        {worktree && loaded && <Worktree folder={worktree} settledSeq={transcript.settledSeq} busy={busy} />}
        <Banners state={state} />
        {draft && <Composer state={state} initial={draft} busy={busy} />}
        <Meters limits={transcript.limits} />
      </div>
      <Announcer transcript={transcript} />
    </main>
  );
}

mount(<Chat />);
