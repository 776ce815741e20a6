import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";

import { withLabels } from "../../common/messages";
import { Icon, Prose } from "../common/controls";
import { useHasProblems, useProblems } from "./problems";

export interface ControlProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface Props {
  path: string;
  label: string;
  description?: string;
  /** For several controls under one label. */
  group?: boolean;
  /** One that the form itself has found. It takes the place of the server's. */
  problem?: string;
  children: (control: ControlProps) => ComponentChildren;
}

/** A label, a description, a control and its problems. */
export function Frame({ path, label, description, group, problem, children }: Props) {
  const id = useId();
  const found = useProblems(path);
  const problems = problem ? [{ path, message: problem }] : found;
  const control = { id, "aria-describedby": `${id}-about ${id}-problems`, "aria-invalid": problems.length > 0 };
  return (
    <div class="field" role={group ? "group" : undefined} aria-label={group ? label : undefined}>
      {group ? <div class="label">{label}</div> : <label for={id}>{label}</label>}
      <div id={`${id}-about`} class="muted">
        {description && <Prose text={description} />}
      </div>
      {children(control)}
      <div id={`${id}-problems`} aria-live="polite">
        {problems.map((problem) => (
          <div class="problem error">
            <Icon name="error" />
            <span>
              {placeOf(problem.path.slice(path.length + 1))}
              <Prose text={withLabels(problem.message)} />
            </span>
          </div>
        ))}
      </div>
    </div>
  );
}

function placeOf(rest: string): string {
  if (!rest) return "";
  return /^\d+$/.test(rest) ? `Item ${Number(rest) + 1}: ` : `${rest}: `;
}

/** A part of the form that can be closed. Its fields stay on the page, and it opens when one has a problem. */
export function Section(props: { title: string; paths: string[]; open?: boolean; children: ComponentChildren }) {
  const [open, setOpen] = useState(props.open ?? false);
  const faulty = useHasProblems(props.paths);
  if (faulty && !open) setOpen(true);
  return (
    <details
      class="section"
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
      onInvalidCapture={({ currentTarget }) => (currentTarget.open = true)}
    >
      <summary>
        <Icon name={open ? "chevron-down" : "chevron-right"} />
        {props.title}
      </summary>
      {props.children}
    </details>
  );
}
