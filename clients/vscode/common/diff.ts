/** Reads a unified diff of one file. Agents write loose ones, so the hunks' counts are not checked. */

export interface DiffLine {
  kind: "added" | "removed" | "context" | "gap";
  text: string;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "context" };

export function linesOf(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let inHunks = false;
  for (const line of diff.split(/\r?\n/)) {
    const kind = KINDS[line.charAt(0)];
    if (line.startsWith("@@")) {
      if (inHunks) lines.push({ kind: "gap", text: "" });
      inHunks = true;
    } else if (inHunks && kind) {
      lines.push({ kind, text: line.slice(1) });
    }
  }
  return lines;
}

export function countLines(lines: DiffLine[]): { added: number; removed: number } {
  const count = (kind: DiffLine["kind"]) => lines.filter((line) => line.kind === kind).length;
  return { added: count("added"), removed: count("removed") };
}
