import type * as p from "hostler-client/protocol";

import { moment, tokens } from "../../common/words";

const WARN_AT_PERCENT = 80;

export function Meters({
  limits: { context_used, context_window, quotas = [] },
}: {
  limits: Omit<p.LimitsUpdated, "type">;
}) {
  const fullest = Math.max(...quotas.map((quota) => quota.used_percent));
  return (
    <div class="meters">
      {context_used !== undefined &&
        (context_window ? (
          <Meter
            name="Context"
            percent={(100 * context_used) / context_window}
            detail={`${tokens(context_used)} of ${tokens(context_window)} tokens`}
          />
        ) : (
          <span class="meter">Context {tokens(context_used)}</span>
        ))}
      {quotas.length > 0 && <Meter name="Quota" percent={fullest} detail={quotas.map(describe).join("\n")} />}
    </div>
  );
}

function describe({ name, used_percent, resets_at }: p.Quota): string {
  return `${name.replaceAll("_", " ")}: ${Math.round(used_percent)}% used${resets_at ? `, resets at ${moment(resets_at)}` : ""}`;
}

function Meter({ name, percent, detail }: { name: string; percent: number; detail: string }) {
  const value = Math.round(percent);
  return (
    <span
      class={`meter ${value >= WARN_AT_PERCENT ? "warning" : ""}`}
      role="meter"
      aria-label={name}
      aria-valuenow={value}
      aria-valuetext={detail}
      title={detail}
    >
      <svg viewBox="0 0 16 16" aria-hidden>
        <circle class="meter-track" cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${value} 100`} />
      </svg>
      {name} {value}%
    </span>
  );
}
