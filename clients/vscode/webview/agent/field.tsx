/** Draws a field from its schema. A shape that has no control of its own is typed as JSON. */
import { useState } from "preact/hooks";

import type { Values } from "../../common/agent-form";
import { isObject, without } from "../../common/objects";
import { Button, IconButton } from "../common/controls";
import { Frame } from "./frame";
import { CheckList, EnumInput, type InputProps, Select, TextInput } from "./inputs";
import { labelOf, pointer, type Schema, tagOf } from "./schema";

type Props = InputProps & { path: string; label: string };

export function withField(values: Values, key: string, value: unknown): Values {
  return value === undefined ? without(values, key) : { ...values, [key]: value };
}

const orAbsent = (values: Values) => (Object.keys(values).length ? values : undefined);

interface FieldsProps {
  fields: Record<string, Schema>;
  path: string;
  values: Values;
  onChange: (values: Values) => void;
}

export function Fields({ fields, path, values, onChange }: FieldsProps) {
  const isShown = ([key, schema]: [string, Schema]) =>
    schema.const === undefined && (key in values || !(schema.deprecated || schema.readOnly));
  return Object.entries(fields)
    .filter(isShown)
    .map(([key, schema]) => (
      <Field
        key={key}
        schema={schema}
        path={pointer(path, key)}
        label={labelOf(key, schema)}
        value={values[key]}
        onChange={(value) => onChange(withField(values, key, value))}
      />
    ));
}

function Field(props: Props) {
  const { schema, path, label, value, onChange } = props;
  const { properties, additionalProperties: entry } = schema;
  const frame = { path, label, description: schema.description };
  if (schema.oneOf?.every(tagOf)) return <Union {...props} optional />;
  if (properties) {
    return (
      <Frame {...frame} group>
        {() => (
          <div class="inner">
            <Fields
              fields={properties}
              path={path}
              values={isObject(value) ? value : {}}
              onChange={(values) => onChange(orAbsent(values))}
            />
          </div>
        )}
      </Frame>
    );
  }
  if (typeof entry === "object" && entry.oneOf?.every(tagOf)) {
    return (
      <Frame {...frame} group>
        {() => <NamedUnions {...props} schema={entry} />}
      </Frame>
    );
  }
  if (schema.items?.enum)
    return (
      <Frame {...frame} group>
        {() => <CheckList {...props} />}
      </Frame>
    );
  const Input = schema.enum || schema.type === "boolean" ? EnumInput : TextInput;
  return (
    <Frame {...frame}>
      {(control) => <Input schema={schema} value={value} onChange={onChange} control={control} />}
    </Frame>
  );
}

function Union({ schema, path, label, value, onChange, optional }: Props & { optional?: boolean }) {
  const values = isObject(value) ? value : {};
  const variants = schema.oneOf ?? [];
  const chosen = variants.find((variant) => tagOf(variant) === values.type);
  const options = variants.map((variant) => ({
    value: tagOf(variant),
    label: variant.title ?? String(tagOf(variant)),
  }));
  const unset = { value: undefined, label: typeof schema.default === "string" ? schema.default : "Default" };
  return (
    <>
      <Frame path={optional ? path : `${path}/type`} label={label} description={schema.description}>
        {(control) => (
          <Select
            control={control}
            options={optional ? [unset, ...options] : options}
            value={chosen && values.type}
            onChange={(type) => onChange(type === undefined ? undefined : { type })}
          />
        )}
      </Frame>
      {chosen?.properties && (
        <Fields key={values.type} fields={chosen.properties} path={path} values={values} onChange={onChange} />
      )}
    </>
  );
}

/** A map whose keys the user names. They are rows here, since two may share a name while one is being typed. */
function NamedUnions({ schema, path, label, value, onChange }: Props) {
  const [rows, setRows] = useState(() => Object.entries(isObject(value) ? value : {}));
  const change = (next: typeof rows) => {
    setRows(next);
    const isRepeated = (name: string, index: number) => next.findIndex(([other]) => other === name) < index;
    // The server refuses a name with a space, so a repeated one is reported and not lost.
    onChange(
      orAbsent(
        Object.fromEntries(
          next.map(([name, each], index) => [
            isRepeated(name, index) ? `${name} (${index + 1}: used twice)` : name,
            each,
          ]),
        ),
      ),
    );
  };
  return (
    <>
      {rows.map(([name, each], index) => (
        <div class="card" role="group" aria-label={`${label} ${index + 1}`}>
          <IconButton icon="trash" label="Remove" onClick={() => change(rows.toSpliced(index, 1))} />
          <Frame path={pointer(path, name)} label="Name">
            {(control) => (
              <input
                type="text"
                {...control}
                value={name}
                onInput={({ currentTarget }) => change(rows.with(index, [currentTarget.value, each]))}
              />
            )}
          </Frame>
          <Union
            schema={schema}
            path={pointer(path, name)}
            label={schema.title ?? "Type"}
            value={each}
            onChange={(next) => change(rows.with(index, [name, next]))}
          />
        </div>
      ))}
      <Button
        icon="add"
        label={`Add to ${label}`}
        onClick={() => change([...rows, [`new-${rows.length + 1}`, { type: schema.oneOf?.map(tagOf)[0] }]])}
      >
        Add
      </Button>
    </>
  );
}
