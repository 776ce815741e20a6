import type * as p from "hostler-client/protocol";

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

export function withRange(path: string, range?: p.LineRange): string {
  if (!range) return path;
  const { start_line, end_line } = range;
  return start_line === end_line ? `${path}:${start_line}` : `${path}:${start_line}-${end_line}`;
}

export function textOf(input: p.Input[]): string {
  return input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** Where the words of a search occur in a text, in any letter case. The server finds matches; this only marks them. */
export function placesOf(query: string, text: string): [start: number, end: number][] {
  const words = query.match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) return [];
  const pattern = new RegExp(words.sort((a, b) => b.length - a.length).join("|"), "giu");
  return Array.from(text.matchAll(pattern), ({ index, 0: word }) => [index, index + word.length]);
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function age(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

export const IMAGE_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
};

export function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
}

/** The media type, if the path names an image of a kind that models read. */
export function imageTypeOf(path: string): string | undefined {
  const extension = extensionOf(path);
  return Object.hasOwn(IMAGE_TYPES, extension) ? IMAGE_TYPES[extension] : undefined;
}
