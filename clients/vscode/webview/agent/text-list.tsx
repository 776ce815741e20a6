/** A list of texts, with a row for each. */
import { useRef, useState } from "preact/hooks";

import { listIn } from "./codecs";
import { Frame } from "./frame";
import { type FieldProps, Select } from "./inputs";
import { type Row, Rows } from "./rows";
import { pointer, type Schema } from "./schema";

const KINDS = [
  { value: "default", label: "Default" },
  { value: "none", label: "None" },
  { value: "listed", label: "Only these" },
];

export function TextList(props: FieldProps) {
  const { schema, path, label, onChange } = props;
  if (!schema["x-empty-is-default"] && !schema.minItems) return <ListOrNone {...props} />;
  return (
    <Frame path={path} label={label} description={schema.description} group>
      {() => <Texts {...props} onChange={(items) => onChange(items.length ? items : undefined)} />}
    </Frame>
  );
}

/** An empty list is not the default here, so the user chooses between them. */
function ListOrNone(props: FieldProps) {
  const { schema, path, label, value, onChange } = props;
  const [kind, setKind] = useState<unknown>(!Array.isArray(value) ? "default" : value.length ? "listed" : "none");
  const listed = useRef(value ?? []);
  const choose = (next: unknown) => {
    setKind(next);
    onChange(next === "default" ? undefined : next === "none" ? [] : listed.current);
  };
  return (
    <Frame path={path} label={label} description={schema.description}>
      {(control) => (
        <>
          <Select control={control} options={KINDS} value={kind} onChange={choose} />
          {kind === "listed" && <Texts {...props} onChange={(items) => onChange((listed.current = items))} />}
        </>
      )}
    </Frame>
  );
}

function Texts(props: Omit<FieldProps, "onChange"> & { onChange: (items: string[]) => void }) {
  const { schema, path, label, value, onChange } = props;
  const given = Array.isArray(value) ? value.map(String) : [];
  const stored = (texts: string[]) =>
    schema["x-arguments"] ? texts : texts.map((text) => text.trim()).filter(Boolean);
  const pathOf = ({ item, index, all }: Row<string>) =>
    pointer(path, stored([item]).length ? stored(all.slice(0, index)).length : "blank");
  return (
    <Rows
      label={label}
      initial={given.length || schema["x-empty-is-default"] ? given : [""]}
      blank=""
      onChange={(texts) => onChange(stored(texts))}
    >
      {(row) => <TextRow schema={schema} path={pathOf(row)} row={row} />}
    </Rows>
  );
}

function TextRow({ schema, path, row }: { schema: Schema; path: string; row: Row<string> }) {
  const { item, index, all, replace } = row;
  const isArgument = schema["x-arguments"];
  const itemsIn = (text: string) =>
    (all.length === 1 ? listIn(text) : undefined) ?? (isArgument ? [text] : text.replace(/\n+$/, "").split("\n"));
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing || (event.shiftKey && isArgument)) return;
    event.preventDefault();
    replace(item, "");
  };
  const example = (schema.examples?.[0] as string[] | undefined)?.[index];
  return (
    <Frame path={path} label="Text">
      {(control) => (
        <textarea
          {...control}
          value={item}
          placeholder={example ?? (isArgument ? "An empty argument" : undefined)}
          spellcheck={false}
          onKeyDown={onKeyDown}
          onInput={({ currentTarget }) => replace(...itemsIn(currentTarget.value))}
        />
      )}
    </Frame>
  );
}
