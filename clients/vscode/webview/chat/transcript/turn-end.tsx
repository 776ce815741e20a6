import type * as p from "hostler-client/protocol";

import { Button, CopyButton, Details, Icon, IconButton, Prose } from "../../common/controls";
import { dollars, duration, moment, tokens } from "../../common/words";
import { host } from "../host";
import type { Turn } from "../model/blocks";
import { Changes } from "./changes";
import { Markable } from "./match";
import { Plan } from "./plan";

const FAILURES: Partial<Record<string, string>> = {
  auth: "Not logged in",
  rate_limit: "Usage limit reached",
  overloaded: "The model is overloaded",
  context_window: "The context is full",
  max_turns: "Step limit reached",
  limit: "The turn reached one of its limits",
  invalid_output: "The answer does not fit its schema",
  provider_exited: "The provider ended",
};
const FIXED_BY_SWITCHING = ["auth", "rate_limit", "overloaded"];

export function TurnEnd({ turn, end }: { turn: Turn; end: p.TurnCompleted }) {
  const answer = turn.blocks.flatMap((block) => (block.type === "message" ? block.text : [])).join("\n\n");
  return (
    <>
      {turn.plan && turn.plan.length > 0 && <Plan steps={turn.plan} live={false} />}
      {end.error && <Failure error={end.error} turn={turn} />}
      {end.changed_paths && end.changed_paths.length > 0 && (
        <Markable id={turn.key}>
          <Changes turn={turn} paths={end.changed_paths} />
        </Markable>
      )}
      <footer class="turn-end">
        {answer && <CopyButton label="Copy the answer" copy={() => host.copy(answer)} />}
        {turn.startedAt && !turn.isApply && (
          <IconButton
            icon="history"
            label="Rewind"
            title="Rewind: go on from before this turn"
            onClick={() => host.rewind(turn.key, inputOf(turn))}
          />
        )}
        {end.status === "interrupted" && (
          <span class="tag">{turn.blocks.length > 1 || turn.startedAt ? "Interrupted" : "Cancelled"}</span>
        )}
        <span class="spacer" />
        <Cost turn={turn} usage={end.usage} />
      </footer>
    </>
  );
}

/** The turn's prompt, and every steer after it. */
function inputOf(turn: Turn): p.Input[] {
  return turn.blocks.flatMap((block) => (block.type === "prompt" ? block.input : []));
}

function Cost({ turn: { startedAt, endedAt }, usage }: { turn: Turn; usage?: p.Usage }) {
  const milliseconds = startedAt && endedAt ? Date.parse(endedAt) - Date.parse(startedAt) : 0;
  const parts = [
    milliseconds >= 1000 && duration(milliseconds),
    usage && `${tokens(usage.input_tokens)} tokens in, ${tokens(usage.output_tokens)} out`,
    usage?.cost_usd && dollars(usage.cost_usd),
  ];
  const exact =
    usage && `${usage.input_tokens} tokens in (${usage.cached_input_tokens} cached), ${usage.output_tokens} out`;
  return (
    <span class="usage ellipsis" title={[endedAt && moment(endedAt), exact].filter(Boolean).join("\n")}>
      {parts.filter(Boolean).join(" · ")}
    </span>
  );
}

function Failure({
  turn,
  error: { kind, message, detail, resets_at, stderr_tail },
}: {
  turn: Turn;
  error: p.TurnError;
}) {
  const input = inputOf(turn);
  return (
    <section class="failure" aria-label="Failure">
      <div class="approval-title">
        <Icon name="error" tone="error" />
        <span>{FAILURES[kind] ?? "The turn failed"}</span>
      </div>
      <div class="wrapped">
        <Prose text={message} /> {resets_at && `It resets at ${moment(resets_at)}.`}
      </div>
      <Details text={detail} />
      <Details text={stderr_tail} title="The provider's last output" />
      <div class="buttons">
        {input.length > 0 && (
          <Button title="Send the same prompt again" onClick={() => host.tryAgain(turn.key, input)}>
            Try Again
          </Button>
        )}
        {FIXED_BY_SWITCHING.includes(kind) && <Button onClick={() => host.runSlash("model")}>Switch Provider…</Button>}
        {kind === "auth" && <Button onClick={() => host.run("showSetup")}>Open Setup</Button>}
      </div>
    </section>
  );
}
