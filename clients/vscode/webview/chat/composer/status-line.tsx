import type * as p from "hostler-client/protocol";

import { lookOfMode } from "../../../common/permissions";
import { contextFill, dollars, quotaUse, sessionUse, tokens } from "../../common/words";
import { Picker } from "./picker";

const WARN_AT_PERCENT = 80;

/** The mode, and how much of the context, the quota and the user's money the session has used. */
export function StatusLine({ status }: { status?: p.SessionStatusResult }) {
  if (!status) return <div class="status-line" />;
  const { mode, modes, context_used, context_window, quotas, usage } = status;
  const { label, icon, description = "" } = lookOfMode(mode);
  const fullest = Math.max(...quotas.map((quota) => quota.used_percent));
  return (
    <div class="status-line">
      {modes.length > 0 && (
        <Picker
          command="mode"
          action="Set mode"
          value={label}
          hint={`${description}. Shift+Tab goes to the next.`}
          icon={icon}
          tone={mode === "full" ? "warning" : ""}
        >
          {label}
        </Picker>
      )}
      <div class="meters">
        {context_used !== undefined &&
          (context_window ? (
            <Meter name="Context" percent={(100 * context_used) / context_window} detail={contextFill(status)} />
          ) : (
            <span class="meter">Context {tokens(context_used)}</span>
          ))}
        {quotas.length > 0 && <Meter name="Quota" percent={fullest} detail={quotas.map(quotaUse).join("\n")} />}
        {usage && (
          <span class="meter cost" title={`This session: ${sessionUse(usage)}`}>
            {usage.cost_usd ? dollars(usage.cost_usd) : `${tokens(usage.input_tokens + usage.output_tokens)} tokens`}
          </span>
        )}
      </div>
    </div>
  );
}

function Meter({ name, percent, detail }: { name: string; percent: number; detail?: string }) {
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
