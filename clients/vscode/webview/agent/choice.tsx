import type * as p from "hostler-client/protocol";
import { useEffect, useId, useMemo, useState } from "preact/hooks";

import type { Values } from "../../common/agent-form";
import { isObject, TIED_TO_PROVIDER, without } from "../../common/objects";
import { isReady, needsForm } from "../../common/providers";
import { Button, Icon, IconButton, Prose } from "../common/controls";
import { Fields, withField } from "./field";
import { type ControlProps, Frame, Section } from "./frame";
import { host } from "./host";
import { Select, TextInput } from "./inputs";
import { simplified } from "./schema";
import { FIELDS } from "./shared-fields";

interface Props {
  providers: p.ProviderInfo[];
  path: string;
  values: Values;
  onChange: (values: Values) => void;
}

/** A provider with its model and its own options: the agent's, or a fallback's. */
export function Choice({ providers, path, values, onChange }: Props) {
  const provider = providers.find(({ name }) => name === values.provider);
  const options = useMemo(() => simplified(provider?.config_schema ?? {}).properties ?? {}, [provider]);
  const offered = (key: "effort" | "endpoint") =>
    provider?.capabilities[key] || key in values ? { [key]: FIELDS[key] } : {};
  const labelOf = (each: p.ProviderInfo) => each.title + (each.installed || needsForm(each) ? "" : " (not installed)");
  const switchTo = (name: unknown) => onChange({ ...without(values, ...TIED_TO_PROVIDER, "effort"), provider: name });
  const title = provider?.title ?? "Provider";
  return (
    <>
      <Frame path={`${path}/provider`} label="Provider">
        {(control) => (
          <>
            <Select
              control={control}
              options={providers.map((each) => ({ value: each.name, label: labelOf(each) }))}
              value={values.provider}
              onChange={switchTo}
            />
            {provider?.problem && !needsForm(provider) && (
              <div class="problem">
                <Icon name="warning" tone="warning" />
                <span>
                  <Prose text={provider.problem} />
                </span>
              </div>
            )}
          </>
        )}
      </Frame>
      <div key={values.provider}>
        <Frame path={`${path}/model`} label="Model">
          {(control) => (
            <ModelInput
              control={control}
              provider={provider}
              value={values.model}
              onChange={(model) => onChange(withField(values, "model", model))}
            />
          )}
        </Frame>
        <Fields fields={offered("effort")} path={path} values={values} onChange={onChange} />
        <Section
          title={`${title} options`}
          paths={[`${path}/provider_config`, `${path}/custom_args`, `${path}/endpoint`]}
          open={path === ""}
        >
          <Fields
            fields={options}
            path={`${path}/provider_config`}
            values={isObject(values.provider_config) ? values.provider_config : {}}
            onChange={(own) => onChange({ ...values, provider_config: { ...own, type: values.provider } })}
          />
          <Fields
            fields={{ custom_args: FIELDS.custom_args, ...offered("endpoint") }}
            path={path}
            values={values}
            onChange={onChange}
          />
        </Section>
      </div>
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
  }, [provider]);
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

export function Fallbacks({ providers, values, onChange }: Omit<Props, "path">) {
  const fallbacks = Array.isArray(values.fallbacks) ? values.fallbacks.filter(isObject) : [];
  const change = (next: Values[]) => onChange(withField(values, "fallbacks", next.length ? next : undefined));
  const another = providers.find((each) => isReady(each) && each.name !== values.provider);
  return (
    <Frame path="/fallbacks" label={FIELDS.fallbacks.title} description={FIELDS.fallbacks.description} group>
      {() => (
        <>
          {fallbacks.map((fallback, index) => (
            <div class="card" role="group" aria-label={`Fallback ${index + 1}`}>
              <IconButton icon="trash" label="Remove" onClick={() => change(fallbacks.toSpliced(index, 1))} />
              <Choice
                providers={providers}
                path={`/fallbacks/${index}`}
                values={fallback}
                onChange={(next) => change(fallbacks.with(index, next))}
              />
            </div>
          ))}
          <Button
            icon="add"
            label="Add a fallback"
            onClick={() => change([...fallbacks, { provider: another?.name ?? values.provider }])}
          >
            Add
          </Button>
        </>
      )}
    </Frame>
  );
}
