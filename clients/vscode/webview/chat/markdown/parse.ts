import markdownIt, { type Token } from "markdown-it";

const parser = markdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false }); // `main.py` is no web site.
parser.validateLink = () => true; // `Link` decides what may be followed.

/** A paragraph, a list, a code block or the like. */
export interface Section {
  source: string;
  tokens: Token[];
}

/** Parses a text that grows. Only its last two sections can still change, so only they are read again. */
export class SectionParser {
  #settled: Section[] = [];
  #settledLength = 0;

  parse(text: string, done: boolean): Section[] {
    if (done) return sectionsOf(text); // A link may be defined after its use.
    const fresh = sectionsOf(text.slice(this.#settledLength));
    for (const section of fresh.splice(0, fresh.length - 2)) {
      this.#settled.push(section);
      this.#settledLength += section.source.length;
    }
    return this.#settled.concat(fresh);
  }
}

function sectionsOf(text: string): Section[] {
  const lines = text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
  const starts: { line: number; tokens: Token[] }[] = [];
  for (const token of parser.parse(text, {})) {
    if (token.level === 0 && token.nesting >= 0)
      starts.push({ line: starts.length && (token.map?.[0] ?? 0), tokens: [] });
    starts.at(-1)?.tokens.push(token);
  }
  return starts.map(({ line, tokens }, index) => ({
    source: lines.slice(line, starts[index + 1]?.line).join(""),
    tokens,
  }));
}
