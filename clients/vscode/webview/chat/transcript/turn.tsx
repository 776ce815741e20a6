import { useMemo, useState } from "preact/hooks";

import { useElapsed } from "../../common/clock";
import { Button, Icon } from "../../common/controls";
import { duration } from "../../common/words";
import { host } from "../host";
import type { Turn } from "../model/blocks";
import { BlockView } from "./block";
import { TurnEnd } from "./turn-end";

export function TurnView({ turn, stopped }: { turn: Turn; stopped: boolean }) {
  return useMemo(
    () => (
      <article class={`turn turn-${turn.state}`} aria-busy={turn.state === "running"}>
        {turn.blocks.map((block) => (
          <BlockView key={block.key} block={block} />
        ))}
        {turn.end ? (
          <TurnEnd turn={turn} end={turn.end} />
        ) : turn.state === "queued" ? (
          <Queued turn={turn} stopped={stopped} />
        ) : (
          <Working turn={turn} />
        )}
      </article>
    ),
    [turn, turn.seq, stopped],
  );
}

function Queued({ turn, stopped }: { turn: Turn; stopped: boolean }) {
  return (
    <div class="queued step">
      <Icon name="watch" />
      <span>Queued</span>
      {stopped && (
        <Button kind="link" onClick={() => host.run("resumeSession")}>
          Resume
        </Button>
      )}
      <Button kind="link" label="Cancel the queued message" onClick={() => host.interrupt(turn.key)}>
        Cancel
      </Button>
    </div>
  );
}

function Working({ turn }: { turn: Turn }) {
  const [shownAt] = useState(() => new Date().toISOString());
  const elapsed = useElapsed(turn.startedAt ?? shownAt);
  if (turn.blocks.some((block) => block.type === "approval" && !block.resolution)) return null;
  return (
    <div class="working step">
      <Icon name="loading" />
      <span>Working… {elapsed >= 2000 && duration(elapsed)}</span>
    </div>
  );
}
