/** The part of JSON Schema from which fields are drawn. */
export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
  deprecated?: boolean;
  readOnly?: boolean;
  examples?: unknown[];
  minItems?: number;
  /** Few people set it, so it comes last. */
  "x-advanced"?: boolean;
  /** A list of a program's arguments, in which blanks and line breaks count. */
  "x-arguments"?: boolean;
  /** A list that means the same empty as absent. */
  "x-empty-is-default"?: boolean;
  /** Text that never has a line break. */
  "x-one-line"?: boolean;
  /** What stands between a name and its value where a map is written as text. */
  "x-separator"?: "=" | ":";
}

const MAX_DEPTH = 12;

/** Puts definitions in place of references, and drops null from unions: here an empty field is an absent one. */
export function simplified(schema: Schema, definitions = schema.$defs ?? {}, depth = 0): Schema {
  const { $ref, anyOf, oneOf, items, properties, additionalProperties, ...own } = schema;
  if (depth > MAX_DEPTH) return { title: own.title, description: own.description }; // It refers to itself.
  const inner = (each: Schema) => simplified(each, definitions, depth + 1);
  const members = (anyOf ?? oneOf ?? []).filter((member) => member.type !== "null");
  const only = $ref ? definitions[$ref.replace("#/$defs/", "")] : members.length === 1 ? members[0] : undefined;
  if (only) return { ...inner(only), title: undefined, ...own };
  return {
    ...own,
    oneOf: members.length ? members.map(inner) : undefined,
    items: items && inner(items),
    properties: properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, inner(each)])),
    additionalProperties: typeof additionalProperties === "object" ? inner(additionalProperties) : undefined,
  };
}

export function isUnion({ oneOf }: Schema): boolean {
  return oneOf?.every(tagOf) ?? false;
}

export function tagOf(schema: Schema): unknown {
  return schema.properties?.type?.const;
}

const SPELLINGS: Partial<Record<string, string>> = { mcp: "MCP", acp: "ACP", api: "API", url: "URL", ms: "(ms)" };

/** A generated title is the key in title case, which misspells "MCP". A title of the author's own is kept. */
export function labelOf(key: string, { title }: Schema): string {
  const words = key.split("_");
  if (title && title !== words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(" ")) return title;
  const label = words.map((word) => SPELLINGS[word] ?? word).join(" ");
  return label.charAt(0).toUpperCase() + label.slice(1);
}

export function pointer(path: string, key: string | number): string {
  return `${path}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function valueAt(root: unknown, path: string): unknown {
  const keys = path.split("/").slice(1);
  return keys.reduce(
    (value, key) => (value as Record<string, unknown> | undefined)?.[key.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
}
