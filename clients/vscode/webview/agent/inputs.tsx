/** The controls that hold one value each. */
import { useRef, useState } from "preact/hooks";

import type { Values } from "../../common/agent-form";
import { codecOf } from "./codecs";
import type { ControlProps } from "./frame";
import type { Schema } from "./schema";

export interface InputProps {
  schema: Schema;
  value: unknown;
  onChange: (value: unknown) => void;
}

export type FieldProps = InputProps & { path: string; label: string };

type Props = InputProps & { control: ControlProps };

/** Text may have several lines unless its schema says otherwise, since an <input> would drop their breaks. */
export function TextInput({ schema, value, onChange, control, list }: Props & { list?: string }) {
  const codec = codecOf(schema);
  const shown = value === undefined || value === null ? "" : codec.show(value);
  // What was typed stays for as long as it stands for the value.
  const [typed, setTyped] = useState({ text: shown, value });
  const onInput = ({ currentTarget: { value: text } }: { currentTarget: { value: string } }) => {
    const read = text.trim() ? codec.read(text) : undefined;
    setTyped({ text, value: read });
    onChange(read);
  };
  const hint = schema.default ?? schema.examples?.[0];
  const placeholder = hint === undefined || hint === null ? undefined : codec.show(hint);
  const text = typed.value === value ? typed.text : shown;
  const props = { ...control, value: text, placeholder, spellcheck: false, onInput };
  if (schema.type === "integer" || schema.type === "number") return <input type="text" class="short" {...props} />;
  if (schema["x-one-line"] && !text.includes("\n")) return <input type="text" list={list} {...props} />;
  return <textarea {...props} />;
}

export interface Option {
  value: unknown;
  label: string;
}

export function Select({ options, value, onChange, control }: Omit<Props, "schema"> & { options: Option[] }) {
  const known = options.some((option) => option.value === value);
  const all = known ? options : [...options, { value, label: String(value) }];
  return (
    <select {...control} onChange={({ currentTarget }) => onChange(all[currentTarget.selectedIndex]?.value)}>
      {all.map((option) => (
        <option selected={option.value === value}>{option.label}</option>
      ))}
    </select>
  );
}

/** An enum, or a boolean: a check box could not tell "off" from "not set". */
export function EnumInput({ schema, value, ...rest }: Props) {
  const labelOf = (each: unknown) => (typeof each === "boolean" ? (each ? "On" : "Off") : String(each));
  const unset =
    schema.default === undefined || schema.default === null ? "Default" : `Default (${labelOf(schema.default)})`;
  const options = (schema.enum ?? [true, false]).map((each) => ({ value: each, label: labelOf(each) }));
  return <Select options={[{ value: undefined, label: unset }, ...options]} value={value ?? undefined} {...rest} />;
}

export function CheckList({ schema, value, onChange }: InputProps) {
  const chosen: unknown[] = Array.isArray(value) ? value : [];
  const toggle = (each: unknown) => {
    const next = chosen.includes(each) ? chosen.filter((other) => other !== each) : [...chosen, each];
    onChange(next.length ? next : undefined);
  };
  return (
    <div class="checks">
      {schema.items?.enum?.map((each) => (
        <label>
          <input type="checkbox" checked={chosen.includes(each)} onChange={() => toggle(each)} /> {String(each)}
        </label>
      ))}
    </div>
  );
}

/**
 * For a list of variants, such as providers. Gives the values of the variant `next`, and keeps those of the one that
 * is left, so that looking through the list loses nothing.
 */
export function useVariants(current: unknown, values: Values): (next: unknown) => Values | undefined {
  const kept = useRef(new Map<unknown, Values>());
  return (next) => kept.current.set(current, values).get(next);
}
