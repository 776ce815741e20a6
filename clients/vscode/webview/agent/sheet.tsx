import type * as p from "hostler-client/protocol";
import type { ComponentChildren } from "preact";

import type { Values } from "../../common/agent-form";
import { isObject } from "../../common/objects";
import { needsForm } from "../../common/providers";
import { Button } from "../common/controls";
import { Choice, Fallbacks, Options, providerOf } from "./choice";
import { Fields, orAbsent, withField } from "./field";
import { Frame, Section } from "./frame";
import { host } from "./host";
import { TextInput } from "./inputs";
import { Permissions } from "./permissions";
import { FIELDS } from "./shared-fields";

type Key = keyof typeof FIELDS;

interface Props {
  providers: p.ProviderInfo[];
  remote: boolean;
  base: Values;
  values: Values;
  onChange: (values: Values) => void;
}

/** All fields of the form. What matters most comes first, and what few people set comes last. */
export function Sheet({ providers, remote, base, values, onChange }: Props) {
  const set = (key: Key, value: unknown) => onChange(withField(values, key, value));
  const pick = (...keys: Key[]) => (
    <Fields
      fields={Object.fromEntries(keys.map((key) => [key, FIELDS[key]]))}
      path=""
      values={values}
      onChange={onChange}
    />
  );
  const section = (title: string, keys: Key[], children: ComponentChildren = pick(...keys)) => (
    <Section title={title} paths={keys.map((key) => `/${key}`)} open={keys.some((key) => key in values)}>
      {children}
    </Section>
  );
  const choice = { providers, path: "", values, onChange };
  const provider = providerOf(choice);
  // Such a provider cannot start without its options, so they must be in sight.
  const optionsComeFirst = provider?.problem !== undefined && needsForm(provider);
  return (
    <>
      {pick("name")}
      <Workspace remote={remote} value={values.workspace} onChange={(folder) => set("workspace", folder)} />
      <Choice {...choice} base={base} />
      {optionsComeFirst && <Options {...choice} />}
      <Section title="Permissions" paths={["/permissions"]} open>
        <Permissions
          values={isObject(values.permissions) ? values.permissions : {}}
          onChange={(permissions) => set("permissions", orAbsent(permissions))}
        />
      </Section>
      {section("Isolation and limits", ["isolation", "limits"])}
      {section("Instructions, skills and memory", ["agent_class", "include_directories", "skills", "memory"])}
      {section("Tools", ["mcp_servers"])}
      {section("Worktrees", ["worktree"])}
      {section("When the provider fails", ["fallbacks"], <Fallbacks {...choice} />)}
      {section("Environment", ["env", "unset_env"])}
      {!optionsComeFirst && <Options {...choice} />}
      <Options {...choice} advanced />
    </>
  );
}

function Workspace({ remote, ...input }: { remote: boolean; value: unknown; onChange: (folder: unknown) => void }) {
  const label = remote ? "Workspace on the server" : "Workspace";
  return (
    <Frame path="/workspace" label={label} description={FIELDS.workspace.description}>
      {(control) => (
        <div class="beside">
          <TextInput schema={FIELDS.workspace} control={control} {...input} />
          {!remote && (
            <Button onClick={() => host.browse().then((folder) => folder && input.onChange(folder))}>Browse…</Button>
          )}
        </div>
      )}
    </Frame>
  );
}
