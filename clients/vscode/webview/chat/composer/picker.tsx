import type { ComponentChildren } from "preact";

import { Icon } from "../../common/controls";
import { host } from "../host";
import { focusComposer } from "./focus";

interface Props {
  command: "model" | "effort" | "mode";
  action: string;
  value: string;
  /** A second line for the tooltip. */
  hint?: string;
  icon?: string;
  tone?: string;
  children: ComponentChildren;
}

/** Shows one of the session's settings, and opens the picker for it. The message box has the focus afterwards. */
export function Picker({ command, action, value, hint, icon, tone = "", children }: Props) {
  const label = `${action}: ${value}`;
  return (
    <button
      type="button"
      class={`quiet picker picker-${command} ${tone}`}
      aria-label={label}
      title={hint ? `${label}\n${hint}` : label}
      onClick={({ detail }) => detail < 2 && (focusComposer(), void host.runSlash(command))}
    >
      {icon && <Icon name={icon} />}
      <span>{children}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
