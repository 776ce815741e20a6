import type * as p from "hostler-client/protocol";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

import type { FileAttachment } from "../../../common/chat";
import { baseName } from "../../../common/format";
import { Icon } from "../../common/controls";
import { host } from "../host";

/** The server answers these itself, on every provider. */
const BUILT_IN: p.SlashCommand[] = [
  { name: "clear", description: "Start over with an empty context. Files and memory stay." },
  { name: "compact", description: "Shorten the context to a summary. You can add what it should keep." },
];

export interface Suggestion {
  label: string;
  description?: string;
  /** What replaces the word before the caret. */
  text: string;
  file?: FileAttachment;
}

/** Completes `/command` at the start, and `@file` anywhere. `before` is the text up to the caret. */
export function useCompletion(before: string, commands: p.SlashCommand[]) {
  const word = /^\/[^\s/]*$/.exec(before)?.[0] ?? /(?<=^|\s)@\S*$/.exec(before)?.[0] ?? "";
  const [found, setFound] = useState<FileAttachment[]>([]);
  const [chosen, setChosen] = useState({ word, index: 0 });
  const [dismissed, setDismissed] = useState<string>();

  useEffect(() => {
    let current = true;
    if (word.startsWith("@")) void host.findFiles(word.slice(1)).then((files) => current && setFound(files));
    return () => void (current = false);
  }, [word]);

  const query = word.slice(1).toLowerCase();
  const files = found.filter(({ path }) => path.toLowerCase().includes(query));
  const items =
    !word || dismissed === before ? [] : word.startsWith("@") ? files.map(ofFile) : ofCommands(commands, query);
  const index = chosen.word === word ? Math.min(chosen.index, items.length - 1) : 0;
  return {
    word,
    items,
    index,
    move: (by: number) => setChosen({ word, index: (index + by + items.length) % items.length }),
    dismiss: () => setDismissed(before),
  };
}

function ofFile(file: FileAttachment): Suggestion {
  const label = baseName(file.path);
  return { label, description: file.path.slice(0, -label.length - 1), text: `${file.path} `, file };
}

function ofCommands(commands: p.SlashCommand[], query: string): Suggestion[] {
  const place = ({ name }: p.SlashCommand) => name.toLowerCase().indexOf(query);
  return [...BUILT_IN, ...commands.filter(({ name }) => !BUILT_IN.some((own) => own.name === name))]
    .filter((command) => place(command) >= 0)
    .sort((a, b) => place(a) - place(b) || a.name.localeCompare(b.name))
    .map(({ name, description }) => ({ label: `/${name}`, description, text: `/${name} ` }));
}

export const LIST_ID = "completions";
export const optionId = (index: number) => `completion-${index}`;

export function Completions({
  items,
  index,
  accept,
}: {
  items: Suggestion[];
  index: number;
  accept: (item: Suggestion) => void;
}) {
  useLayoutEffect(() => {
    document.getElementById(optionId(index))?.scrollIntoView({ block: "nearest" });
  }, [index]);
  return (
    <ul
      id={LIST_ID}
      class="completions"
      role="listbox"
      aria-label="Completions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, at) => (
        <li id={optionId(at)} role="option" aria-selected={at === index} onClick={() => accept(item)}>
          {item.file && <Icon name="file" />}
          <span class="ellipsis">
            {item.label} <span class="completion-note">{item.description}</span>
          </span>
        </li>
      ))}
    </ul>
  );
}
