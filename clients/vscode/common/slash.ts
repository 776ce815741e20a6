/** The slash commands that the chat runs itself. All others go to the server as prompts. */

export const CHAT_COMMANDS = {
  model: "Choose the model or the provider",
  mode: "Choose what runs without asking",
  effort: "Choose how hard the model thinks",
  status: "Show the model, permissions, context, quota and cost",
  new: "Start another session like this one",
  resume: "Open an earlier session of this folder",
  undo: "Revert the last turn that changed files",
  redo: "Apply again what was last reverted",
};

export type ChatCommandName = keyof typeof CHAT_COMMANDS;

const TAKE_A_WORD: string[] = ["model", "mode", "effort"] satisfies ChatCommandName[];

/** Throws if the command is followed by more than it takes, which would otherwise be lost. */
export function chatCommandOf(text: string): { name: ChatCommandName; word?: string } | undefined {
  const [first = "", ...words] = text.trim().split(/\s+/);
  const name = first.slice(1).toLowerCase();
  if (!first.startsWith("/") || !Object.hasOwn(CHAT_COMMANDS, name)) return undefined;
  const most = Number(TAKE_A_WORD.includes(name));
  if (words.length > most) throw new Error(`/${name} takes ${most ? "one word at most" : "nothing after it"}.`);
  return { name: name as ChatCommandName, word: words[0] };
}
