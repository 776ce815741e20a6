import "./markdown.css";

import type { Token } from "markdown-it";
import { type ComponentChildren, h } from "preact";
import { useMemo, useState } from "preact/hooks";

import { CopyButton, Icon } from "../../common/controls";
import { highlighted } from "../../common/highlight";
import { host } from "../host";
import { Link } from "./link";
import { type Section, SectionParser } from "./parse";

/** Markdown as nodes. HTML in it is text, and no image is fetched. */
export function Markdown({ text, done = true }: { text: string; done?: boolean }) {
  const [parser] = useState(() => new SectionParser());
  return useMemo(
    () => (
      <div class="markdown">
        {parser.parse(text, done).map((section) => (
          <DrawnSection section={section} done={done} />
        ))}
      </div>
    ),
    [text, done],
  );
}

function DrawnSection({ section, done }: { section: Section; done: boolean }) {
  const awaitsDefinitions = !done && section.source.includes("]");
  return useMemo(() => <>{drawn(section.tokens)}</>, [section.source, awaitsDefinitions]);
}

function drawn(tokens: Token[]): ComponentChildren[] {
  const top: ComponentChildren[] = [];
  const open: { token: Token; children: ComponentChildren[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
    } else {
      const closed = token.nesting === -1 ? open.pop() : undefined;
      (open.at(-1)?.children ?? top).push(closed ? element(closed.token, closed.children) : leaf(token));
    }
  }
  return top;
}

function element(token: Token, children: ComponentChildren[]): ComponentChildren {
  const attribute = (name: string) => token.attrGet(name)?.toString();
  if (token.hidden) return children;
  if (token.tag === "a") return <Link href={attribute("href") ?? ""}>{children}</Link>;
  if (token.tag === "table") return <div class="table">{h("table", null, children)}</div>;
  return h(
    token.tag,
    { start: attribute("start"), class: attribute("style")?.replace("text-align:", "align-") },
    children,
  );
}

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case "inline": {
      const [first, ...rest] = drawn(token.children ?? []);
      return [typeof first === "string" ? first.replace(/^\[ \] /, "☐ ").replace(/^\[x\] /i, "☑ ") : first, ...rest];
    }
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return <CodeBlock code={token.content.replace(/\n$/, "")} language={token.info.trim().split(/\s/)[0] ?? ""} />;
    case "image":
      return (
        <Link href={token.attrGet("src")?.toString() ?? ""}>
          <Icon name="file-media" /> {token.content || "image"}
        </Link>
      );
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return token.content;
  }
}

export function CodeBlock({ code, language }: { code: string; language: string }) {
  return (
    <div class="code-block">
      <pre>
        <code>{useMemo(() => highlighted(code, language), [code, language])}</code>
      </pre>
      <CopyButton label="Copy code" copy={() => host.copy(code)} />
    </div>
  );
}
