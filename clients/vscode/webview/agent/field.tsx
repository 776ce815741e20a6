/** Draws a field from its schema. */
import type { Values } from "../../common/agent-form";
import { isObject, without } from "../../common/objects";
import { Frame } from "./frame";
import { CheckList, EnumInput, type FieldProps, Select, TextInput, useVariants } from "./inputs";
import { NamedRows } from "./named-rows";
import { Rows } from "./rows";
import { isUnion, labelOf, pointer, type Schema, tagOf } from "./schema";
import { TextList } from "./text-list";

export function withField(values: Values, key: string, value: unknown): Values {
  return value === undefined ? without(values, key) : { ...values, [key]: value };
}

export const orAbsent = (values: Values) => (Object.keys(values).length ? values : undefined);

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

function Field(props: FieldProps) {
  const { schema, path, label, value, onChange } = props;
  const { items, properties } = schema;
  const frame = { path, label, description: schema.description };
  if (isUnion(schema)) return <Union {...props} optional />;
  if (properties) {
    const values = isObject(value) ? value : {};
    return (
      <Frame {...frame} group>
        {() => (
          <div class="inner">
            <Fields fields={properties} path={path} values={values} onChange={(next) => onChange(orAbsent(next))} />
          </div>
        )}
      </Frame>
    );
  }
  if (schema.type === "object") return <MapField {...props} />;
  if (items?.enum) {
    return (
      <Frame {...frame} group>
        {() => <CheckList {...props} />}
      </Frame>
    );
  }
  if (items) return items.type === "string" ? <TextList {...props} /> : <ListField {...props} items={items} />;
  const Input = schema.enum || schema.type === "boolean" ? EnumInput : TextInput;
  return (
    <Frame {...frame}>
      {(control) => <Input schema={schema} value={value} onChange={onChange} control={control} />}
    </Frame>
  );
}

function Union({ schema, path, label, value, onChange, optional }: FieldProps & { optional?: boolean }) {
  const values = isObject(value) ? value : {};
  const variants = schema.oneOf ?? [];
  const chosen = variants.find((variant) => tagOf(variant) === values.type);
  const options = variants.map((variant) => ({
    value: tagOf(variant),
    label: variant.title ?? String(tagOf(variant)),
  }));
  const unset = { value: undefined, label: typeof schema.default === "string" ? schema.default : "Default" };
  const valuesOf = useVariants(values.type, values);
  const choose = (type: unknown) => {
    const next = valuesOf(type) ?? { type };
    onChange(type === undefined ? undefined : next);
  };
  return (
    <>
      <Frame path={optional ? path : `${path}/type`} label={label} description={schema.description}>
        {(control) => (
          <Select
            control={control}
            options={optional ? [unset, ...options] : options}
            value={chosen && values.type}
            onChange={choose}
          />
        )}
      </Frame>
      {chosen?.properties && (
        <Fields key={values.type} fields={chosen.properties} path={path} values={values} onChange={onChange} />
      )}
    </>
  );
}

/** One of a list's items, or of a map's values. Unlike a field, it cannot be absent. */
function Member(props: Omit<FieldProps, "label">) {
  const { schema, path, value, onChange } = props;
  if (isUnion(schema)) return <Union {...props} label={schema.title ?? "Type"} />;
  if (schema.properties) {
    return <Fields fields={schema.properties} path={path} values={isObject(value) ? value : {}} onChange={onChange} />;
  }
  if (schema.type !== "string") return <Field {...props} label="Value" />;
  return (
    <Frame path={`${path}/value`} label="Value">
      {(control) => (
        <textarea
          {...control}
          value={value as string}
          placeholder="Value"
          spellcheck={false}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      )}
    </Frame>
  );
}

function blankOf(schema: Schema): unknown {
  if (isUnion(schema)) return { type: schema.oneOf?.map(tagOf)[0] };
  if (schema.type === "string") return "";
  return schema.properties && {};
}

/** A member gets a card, unless its few controls fit on one line. */
function lookOf({ oneOf = [], properties, type }: Schema): "row" | "card" {
  const isShort = (variant: Schema) =>
    Object.values(variant.properties ?? {}).every((each) => each.const ?? each["x-one-line"]);
  return properties || type === "object" || type === "array" || !oneOf.every(isShort) ? "card" : "row";
}

function ListField({ schema, items, path, label, value, onChange }: FieldProps & { items: Schema }) {
  return (
    <Frame path={path} label={label} description={schema.description} group>
      {() => (
        <Rows<unknown>
          label={label}
          initial={Array.isArray(value) ? value : []}
          blank={blankOf(items)}
          look={lookOf(items)}
          onChange={(list) => onChange(list.length ? list : undefined)}
        >
          {({ item, index, replace }) => (
            <Member schema={items} path={pointer(path, index)} value={item} onChange={replace} />
          )}
        </Rows>
      )}
    </Frame>
  );
}

function MapField(props: FieldProps) {
  const { additionalProperties } = props.schema;
  const values = typeof additionalProperties === "object" ? additionalProperties : {};
  return (
    <NamedRows {...props} blank={blankOf(values)} look={lookOf(values)}>
      {(entry) => <Member schema={values} {...entry} />}
    </NamedRows>
  );
}
