import type * as p from "hostler-client/protocol";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

import type { FileAttachment } from "../../../common/chat";
import { baseName } from "../../../common/format";
import { CHAT_COMMANDS } from "../../../common/slash";
import { Icon } from "../../common/controls";
import { host } from "../host";
import { journal } from "../model/journal";

type Command = Pick<p.SessionCommand, "name" | "description"> & { source?: p.CommandSource };

const OWN_COMMANDS: Command[] = Object.entries(CHAT_COMMANDS).map(([name, description]) => ({ name, description }));

const rankOf = ({ source }: Command) => (source === "hostler" ? 0 : source === "skill" ? 1 : 2);

export interface Suggestion {
  label: string;
  description?: string;
  /** What replaces the word before the caret. */
  text: string;
  file?: FileAttachment;
  tag?: string;
}

/** Completes `/command` at the start, and `@file` anywhere. `before` is the text up to the caret. */
export function useCompletion(before: string, provider?: string) {
  const word = /^\/[^\s/]*$/.exec(before)?.[0] ?? /(?<=^|\s)@\S*$/.exec(before)?.[0] ?? "";
  const commands = useCommands(word.startsWith("/"), provider);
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

/** They are read ahead, for a fast typist, and again at each slash, since skills come and go. */
function useCommands(wanted: boolean, provider?: string): Command[] {
  const [listed, setListed] = useState<Command[]>([]);
  // The chat's own commands work without the list.
  const read = () => host.listCommands().then(setListed, () => undefined);
  useEffect(() => void read(), [provider, journal.transcript.started?.commands]);
  useEffect(() => void (wanted && read()), [wanted]);
  const others = listed.filter(({ name }) => !Object.hasOwn(CHAT_COMMANDS, name));
  return [...OWN_COMMANDS, ...others.sort((a, b) => rankOf(a) - rankOf(b))];
}

function ofFile(file: FileAttachment): Suggestion {
  const label = baseName(file.path);
  return { label, description: file.path.slice(0, -label.length - 1), text: `${file.path} `, file };
}

function ofCommands(commands: Command[], query: string): Suggestion[] {
  const place = ({ name }: Command) => (name.toLowerCase() === query ? -1 : name.toLowerCase().indexOf(query));
  return commands
    .filter(({ name }) => name.toLowerCase().includes(query))
    .sort((a, b) => place(a) - place(b))
    .map(({ name, description, source }) => ({
      label: `/${name}`,
      description,
      text: `/${name} `,
      tag: source === "skill" ? source : undefined,
    }));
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
          {item.tag && <span class="tag completion-tag">{item.tag}</span>}
        </li>
      ))}
    </ul>
  );
}
