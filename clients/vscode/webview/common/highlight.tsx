import "./highlight.css";

import { common, createLowlight } from "lowlight";
import type { ComponentChildren } from "preact";

import { visible } from "./words";

const MAX_CHARS = 30_000;

const lowlight = createLowlight(common);

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export function highlighted(text: string, language: string): ComponentChildren {
  const code = visible(text);
  if (code.length > MAX_CHARS || !lowlight.registered(language)) return code;
  return lowlight.highlight(language, code).children.map(drawn);
}

function drawn(node: Node): ComponentChildren {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return <span class={(node.properties.className as string[]).join(" ")}>{node.children.map(drawn)}</span>;
}
