import type * as p from "hostler-client/protocol";

import { Fold, Icon } from "../../common/controls";

const OPEN_UP_TO = 5;
const LOOKS: Partial<Record<string, { name: string; label: string; tone: string }>> = {
  completed: { name: "pass-filled", label: "Done", tone: "success" },
  in_progress: { name: "record", label: "In progress", tone: "info" },
};

interface Props {
  steps: p.PlanStep[];
  live: boolean;
  /** A side bar is too short for both an open plan and an approval. */
  inSideBar?: boolean;
}

export function Plan({ steps, live, inSideBar }: Props) {
  const done = steps.filter((step) => step.status === "completed").length;
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="ellipsis">
        Plan: {done} of {steps.length} done
      </span>
    </>
  );
  return (
    <Fold
      class={`step plan ${live ? "live" : ""}`}
      summary={summary}
      open={live && !inSideBar && steps.length <= OPEN_UP_TO}
    >
      {() => (
        <ol aria-label="Plan">
          {steps.map(({ text, status }) => (
            <li class={status === "completed" ? "muted" : ""}>
              <Icon {...(LOOKS[status] ?? { name: "circle-large", label: "To do", tone: "muted" })} />
              <span>{text}</span>
            </li>
          ))}
        </ol>
      )}
    </Fold>
  );
}
