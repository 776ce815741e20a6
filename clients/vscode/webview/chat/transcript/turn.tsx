import { useEffect, useMemo, useState } from "preact/hooks";

import { Button, Icon } from "../../common/controls";
import { host } from "../host";
import type { Turn } from "../model/blocks";
import { duration } from "../model/words";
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
    [turn, turn.seq, turn.state === "queued" && stopped],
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
  // A remote server's clock may be ahead of ours.
  const [since] = useState(() => Math.min(Date.now(), turn.startedAt ? Date.parse(turn.startedAt) : Infinity));
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  if (turn.blocks.some((block) => block.type === "approval" && !block.resolution)) return null;
  return (
    <div class="working step">
      <Icon name="loading" />
      <span>Working… {now - since >= 2000 && duration(now - since)}</span>
    </div>
  );
}
