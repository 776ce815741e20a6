import type * as p from "hostler-client/protocol";

import type { Values } from "../../common/agent-form";
import { Fields, withField } from "./field";
import { Frame } from "./frame";
import { RULES } from "./shared-fields";

const MODES: { mode?: p.Mode; label: string; about: string }[] = [
  { label: "The CLI's own settings", about: "hostler decides nothing." },
  { mode: "read_only", label: "Read only", about: "It reads and searches. The rest is refused." },
  { mode: "ask", label: "Ask", about: "It asks before it edits or runs anything." },
  { mode: "edit", label: "Edit", about: "It edits in the workspace, and asks about the rest." },
  { mode: "full", label: "Full access", about: "Everything runs without asking." },
];

export function Permissions({ values, onChange }: { values: Values; onChange: (values: Values) => void }) {
  const lacksMode = values.mode === undefined && Object.keys(values).length > 0;
  const problem = lacksMode ? "Choose another mode, since the CLI's own settings take no rules." : undefined;
  return (
    <>
      <Frame path="/permissions/mode" label="Mode" problem={problem} group>
        {(control) => (
          <div class="radios">
            {MODES.map(({ mode, label, about }) => (
              <label>
                <input
                  type="radio"
                  name="mode"
                  aria-invalid={control["aria-invalid"]}
                  checked={values.mode === mode}
                  onChange={() => onChange(withField(values, "mode", mode))}
                />
                <span>
                  {label} <span class="muted">{about}</span>
                </span>
              </label>
            ))}
          </div>
        )}
      </Frame>
      <Fields fields={RULES} path="/permissions" values={values} onChange={onChange} />
    </>
  );
}
