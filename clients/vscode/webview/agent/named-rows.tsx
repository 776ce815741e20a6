/** A map whose keys the user names, with a row for each. */
import type { ComponentChildren } from "preact";

import { entriesOf, pairsIn } from "./codecs";
import { Frame } from "./frame";
import type { FieldProps } from "./inputs";
import { type Row, Rows } from "./rows";
import { pointer, type Schema } from "./schema";

type Entry = [name: string, value: unknown];

interface Props extends FieldProps {
  blank: unknown;
  look: "row" | "card";
  /** Draws an entry's value. */
  children: (entry: Omit<FieldProps, "schema" | "label">) => ComponentChildren;
}

export function NamedRows({ schema, path, label, value, onChange, blank, look, children }: Props) {
  const store = (entries: Entry[]) => {
    const named = entries.map(([name, each]): Entry => [name.trim(), each]).filter(([name]) => name);
    onChange(named.length ? Object.fromEntries(named) : undefined);
  };
  return (
    <Frame path={path} label={label} description={schema.description} group>
      {() => (
        <Rows<Entry> label={label} initial={entriesOf(value)} blank={["", blank]} look={look} onChange={store}>
          {(row) => {
            const [name, each] = row.item;
            const at = pointer(path, name.trim());
            return (
              <>
                <Name path={at} row={row} separator={schema["x-separator"]} />
                {children({ path: at, value: each, onChange: (next) => row.replace([name, next]) })}
              </>
            );
          }}
        </Rows>
      )}
    </Frame>
  );
}

/** The browser holds back a save while a name is missing or used twice, since the map would lose that row. */
function Name({ path, row, separator }: { path: string; row: Row<Entry>; separator: Schema["x-separator"] }) {
  const [name, value] = row.item;
  const isRepeated = name.trim() && row.all.findIndex(([other]) => other.trim() === name.trim()) < row.index;
  const problem = isRepeated ? "This name is used twice." : undefined;
  /** Takes whole pairs that were put where a name belongs. */
  const split = (text: string): boolean => {
    const pairs = separator && !value ? pairsIn(text, separator) : [];
    if (pairs.length) row.replace(...pairs);
    return pairs.length > 0;
  };
  return (
    <Frame path={path} label="Name" problem={problem}>
      {(control) => (
        <input
          type="text"
          {...control}
          ref={(input) => input?.setCustomValidity(problem ?? "")}
          required={Boolean(value)}
          value={name}
          placeholder="Name"
          spellcheck={false}
          onInput={({ currentTarget }) => row.replace([currentTarget.value, value])}
          onChange={({ currentTarget }) => split(currentTarget.value)}
          onPaste={(event) => !name && split(event.clipboardData?.getData("text") ?? "") && event.preventDefault()}
        />
      )}
    </Frame>
  );
}
