import type * as p from "hostler-client/protocol";

import type { Values } from "../../common/agent-form";
import { lookOfMode } from "../../common/permissions";
import { Fields, withField } from "./field";
import { Frame } from "./frame";
import { RULES } from "./shared-fields";

const MODES: (p.Mode | undefined)[] = [undefined, "read_only", "ask", "edit", "full"];

export function Permissions({ values, onChange }: { values: Values; onChange: (values: Values) => void }) {
  const lacksMode = values.mode === undefined && "deny" in values;
  const problem = lacksMode ? "Choose a mode, since deny rules need one." : undefined;
  return (
    <>
      <Frame path="/permissions/mode" label="Mode" problem={problem} group>
        {(control) => (
          <div class="radios">
            {MODES.map((mode) => (
              <label>
                <input
                  type="radio"
                  name="mode"
                  aria-invalid={control["aria-invalid"]}
                  checked={values.mode === mode}
                  onChange={() => onChange(withField(values, "mode", mode))}
                />
                <span>
                  <span class="name">{lookOfMode(mode).label}</span>{" "}
                  <span class="muted">{lookOfMode(mode).description}</span>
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
