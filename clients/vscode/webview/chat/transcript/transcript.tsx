import "./transcript.css";
import "./cards.css";

import { useLayoutEffect } from "preact/hooks";

import type { ChatState } from "../../../common/chat";
import { baseName } from "../../../common/format";
import { folderOf } from "../../../common/sessions";
import { Button, Icon, IconButton } from "../../common/controls";
import { sent } from "../composer/draft";
import { waitsForResume } from "../model/blocks";
import { journal } from "../model/journal";
import { BlockView } from "./block";
import { MarkContext } from "./match";
import { useScrolling } from "./scrolling";
import { TurnView } from "./turn";
import { useOnSeen } from "./visibility";

export function TranscriptView({ state }: { state: ChatState }) {
  const { transcript, loaded, hasEarlier, firstSeq, mark } = journal;
  const { props, away, toEnd } = useScrolling(firstSeq);
  useLayoutEffect(() => {
    sent.addEventListener("sent", toEnd);
    return () => sent.removeEventListener("sent", toEnd);
  }, []);
  return (
    <div class="transcript">
      {/* Deltas would drown a screen reader, so `Announcer` speaks instead. */}
      <div class="viewport" role="log" aria-label="Conversation" aria-live="off" tabIndex={0} {...props}>
        <div class="column">
          {hasEarlier && <Earlier firstSeq={firstSeq} />}
          {loaded && !hasEarlier && transcript.turns.length === 0 && <Greeting state={state} />}
          <MarkContext.Provider value={mark}>
            {transcript.entries.map((entry) =>
              entry.type === "turn" ? (
                <TurnView key={entry.key} turn={entry} stopped={waitsForResume(entry, state.session)} />
              ) : (
                <BlockView key={entry.key} block={entry} />
              ),
            )}
          </MarkContext.Provider>
        </div>
      </div>
      {away && (
        <div class="to-end">
          {transcript.pendingApprovals.length > 0 ? (
            <Button kind="quiet" icon="arrow-down" onClick={toEnd}>
              Needs your answer
            </Button>
          ) : (
            <IconButton icon="arrow-down" label="Scroll to the end" onClick={toEnd} />
          )}
        </div>
      )}
    </div>
  );
}

function Earlier({ firstSeq }: { firstSeq?: number }) {
  const load = () => journal.loadEarlier();
  return (
    <div class="earlier" ref={useOnSeen(load, firstSeq)}>
      <Button kind="link" onClick={load}>
        Load earlier messages
      </Button>
    </div>
  );
}

function Greeting({ state: { agentName, status, session } }: { state: ChatState }) {
  const providerTitle = status?.provider_title;
  return (
    <div class="greeting">
      <Icon name="hubot" />
      <h1>{agentName ?? providerTitle}</h1>
      {session && (
        <p title={folderOf(session)}>
          {agentName ? `${providerTitle ?? ""} works` : "Works"} in {session.worktree && "a worktree of "}
          {baseName(session.workspace)}
        </p>
      )}
      <p>
        <kbd>@</kbd> attaches a file, <kbd>/</kbd> lists commands
        {!!status?.modes.length && (
          <>
            <br />
            <kbd>Shift+Tab</kbd> changes the mode
          </>
        )}
      </p>
    </div>
  );
}
