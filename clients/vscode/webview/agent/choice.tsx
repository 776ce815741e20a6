/** A provider with its model and its own options: the agent's, or a fallback's. */
import type * as p from "hostler-client/protocol";
import { useEffect, useId, useMemo, useState } from "preact/hooks";

import type { Values } from "../../common/agent-form";
import { TIED_TO_PROVIDER } from "../../common/config-edits";
import { withLabels } from "../../common/messages";
import { isObject, only, without } from "../../common/objects";
import { isReady, needsForm } from "../../common/providers";
import { Icon, Prose } from "../common/controls";
import { Fields, withField } from "./field";
import { type ControlProps, Frame, Section } from "./frame";
import { host } from "./host";
import { Select, TextInput, useVariants } from "./inputs";
import { Rows } from "./rows";
import { pointer, type Schema, simplified } from "./schema";
import { FIELDS } from "./shared-fields";

const OF_ONE_PROVIDER = [...TIED_TO_PROVIDER, "effort"];

interface Props {
  providers: p.ProviderInfo[];
  path: string;
  values: Values;
  onChange: (values: Values) => void;
}

export function providerOf({ providers, values }: Props): p.ProviderInfo | undefined {
  return providers.find(({ name }) => name === values.provider);
}

function offered(props: Props, key: "effort" | "endpoint"): Record<string, Schema> {
  return providerOf(props)?.capabilities[key] || key in props.values ? { [key]: FIELDS[key] } : {};
}

/** `base` has what its provider had when the form was opened. */
export function Choice(props: Props & { base?: Values }) {
  const { providers, path, values, onChange, base = {} } = props;
  const provider = providerOf(props);
  const labelOf = (each: p.ProviderInfo) => each.title + (each.installed || needsForm(each) ? "" : " (not installed)");
  const hasOwnCli = isObject(values.provider_config) && "executable" in values.provider_config;
  const valuesOf = useVariants(values.provider, values);
  const switchTo = (name: unknown) => {
    const own = only(valuesOf(name) ?? (name === base.provider ? base : {}), ...OF_ONE_PROVIDER);
    onChange({ ...without(values, ...OF_ONE_PROVIDER), ...own, provider: name });
  };
  return (
    <>
      <div class="columns">
        <Frame path={`${path}/provider`} label="Provider">
          {(control) => (
            <Select
              control={control}
              options={providers.map((each) => ({ value: each.name, label: labelOf(each) }))}
              value={values.provider}
              onChange={switchTo}
            />
          )}
        </Frame>
        <Frame key={values.provider} path={`${path}/model`} label="Model">
          {(control) => (
            <ModelInput
              control={control}
              provider={provider}
              value={values.model}
              onChange={(model) => onChange(withField(values, "model", model))}
            />
          )}
        </Frame>
        <Fields fields={offered(props, "effort")} path={path} values={values} onChange={onChange} />
      </div>
      {provider?.problem && !needsForm(provider) && !hasOwnCli && (
        <div class="problem">
          <Icon name="warning" tone="warning" />
          <span>
            <Prose text={withLabels(provider.problem)} />
          </span>
        </div>
      )}
    </>
  );
}

function ModelInput(props: {
  control: ControlProps;
  provider?: p.ProviderInfo;
  value: unknown;
  onChange: (value: unknown) => void;
}) {
  const { provider, ...input } = props;
  const list = useId();
  const [models, setModels] = useState<p.ModelInfo[]>([]);
  useEffect(() => {
    // They are only suggestions: any name can be typed.
    if (provider?.installed) host.models(provider.name).then(setModels, () => undefined);
  }, [provider?.name, provider?.installed]);
  return (
    <>
      <TextInput schema={{ ...FIELDS.model, default: "The provider's default" }} list={list} {...input} />
      <datalist id={list}>
        {models.map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
      </datalist>
    </>
  );
}

/** A section of the provider's own options. The `advanced` one also has the shared fields that few people set. */
export function Options(props: Props & { advanced?: boolean }) {
  const { path, values, onChange, advanced = false } = props;
  const provider = providerOf(props);
  const all = useMemo(() => simplified(provider?.config_schema ?? {}).properties ?? {}, [provider]);
  const isAdvanced = ([key, schema]: [string, Schema]) => key === "executable" || Boolean(schema["x-advanced"]);
  const own = Object.entries(without(all, "type") as typeof all).filter((option) => isAdvanced(option) === advanced);
  const shared = advanced ? { custom_args: FIELDS.custom_args, ...offered(props, "endpoint") } : {};
  const options = isObject(values.provider_config) ? values.provider_config : {};
  if (!advanced && own.length === 0) return null;
  const paths = [
    ...own.map(([key]) => pointer(`${path}/provider_config`, key)),
    ...Object.keys(shared).map((key) => pointer(path, key)),
  ];
  const isSet = own.some(([key]) => key in options) || Object.keys(shared).some((key) => key in values);
  return (
    <Section
      key={values.provider}
      title={advanced ? "Advanced" : `${provider?.title ?? "Provider"} options`}
      paths={paths}
      open={isSet || (!advanced && provider && needsForm(provider))}
    >
      <Fields fields={shared} path={path} values={values} onChange={onChange} />
      <Fields
        fields={Object.fromEntries(own)}
        path={`${path}/provider_config`}
        values={options}
        onChange={(next) => onChange({ ...values, provider_config: { ...next, type: values.provider } })}
      />
    </Section>
  );
}

export function Fallbacks({ providers, values, onChange }: Omit<Props, "path">) {
  const another = providers.find((each) => isReady(each) && each.name !== values.provider);
  const { title, description } = FIELDS.fallbacks;
  return (
    <Frame path="/fallbacks" label={title} description={description} group>
      {() => (
        <Rows<Values>
          label={title}
          initial={Array.isArray(values.fallbacks) ? values.fallbacks.filter(isObject) : []}
          blank={{ provider: another?.name ?? values.provider }}
          look="card"
          onChange={(next) => onChange(withField(values, "fallbacks", next.length ? next : undefined))}
        >
          {({ item, index, replace }) => {
            const fallback = { providers, path: `/fallbacks/${index}`, values: item, onChange: replace };
            return (
              <>
                <Choice {...fallback} />
                <Options {...fallback} />
                <Options {...fallback} advanced />
              </>
            );
          }}
        </Rows>
      )}
    </Frame>
  );
}
