import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { Button, IconButton } from "../common/controls";

export interface Row<T> {
  item: T;
  index: number;
  all: T[];
  /** The row's own, such as "Arguments 2". */
  label: string;
  /** Puts these items in the row's place. */
  replace: (...items: T[]) => void;
}

interface Props<T> {
  label: string;
  /** Read once, since the rows also hold what is not yet a value: a blank, or a name that is used twice. */
  initial: T[];
  blank: T;
  look?: "row" | "card";
  onChange: (items: T[]) => void;
  children: (row: Row<T>) => ComponentChildren;
}

/** Rows that the user adds and removes. */
export function Rows<T>({ label, initial, blank, look = "row", onChange, children }: Props<T>) {
  const [rows, setRows] = useState(() => initial.map((item) => ({ key: {}, item })));
  const [focus, setFocus] = useState<{ index: number }>();
  const box = useRef<HTMLDivElement>(null);
  const all = rows.map(({ item }) => item);

  useLayoutEffect(() => {
    const target = focus && box.current?.children[focus.index];
    target?.querySelector<HTMLElement>("input, textarea, select, .secondary")?.focus();
  }, [focus]);

  function replace(index: number, items: T[]): void {
    const kept = rows[index];
    const fresh = items.map((item, offset) => ({ key: kept && offset === 0 ? kept.key : {}, item }));
    const next = rows.toSpliced(index, 1, ...fresh);
    setRows(next);
    if (next.length !== rows.length) setFocus({ index: index + Math.max(0, items.length - 1) });
    onChange(next.map(({ item }) => item));
  }

  return (
    <div ref={box} class="rows">
      {rows.map(({ key, item }, index) => {
        const own = `${label} ${index + 1}`;
        return (
          <div key={key} class={look} role="group" aria-label={own}>
            {children({ item, index, all, label: own, replace: (...items) => replace(index, items) })}
            <IconButton icon="trash" label="Remove" onClick={() => replace(index, [])} />
          </div>
        );
      })}
      <div>
        <Button icon="add" label={`Add to ${label}`} onClick={() => replace(rows.length, [blank])}>
          Add
        </Button>
      </div>
    </div>
  );
}
