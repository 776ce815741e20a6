/** Takes schemas from any library that follows standardschema.dev, such as Zod or ArkType, or as plain JSON Schema. */

export type JsonSchema = Record<string, unknown>;

type Validated<T> = { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export interface StandardSchema<T = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validated<T> | Promise<Validated<T>>;
    readonly jsonSchema: { readonly input: (options: { readonly target: "draft-2020-12" }) => JsonSchema };
  };
}

export type Schema = StandardSchema | JsonSchema;

/** The type that a schema gives. A plain JSON Schema gives `unknown`. */
export type Infer<S> = S extends StandardSchema<infer T> ? T : unknown;

function isStandard(schema: Schema): schema is StandardSchema {
  return "~standard" in schema;
}

export function jsonSchemaOf(schema: Schema): JsonSchema {
  if (!isStandard(schema)) return schema;
  const standard: Partial<StandardSchema["~standard"]> = schema["~standard"];
  if (!standard.jsonSchema) throw new TypeError("This schema cannot give its JSON Schema. Zod can from version 4.2.");
  return standard.jsonSchema.input({ target: "draft-2020-12" });
}

/** The server has checked the JSON Schema. This adds what only the library knows: defaults, refinements, transforms. */
export async function parse<S extends Schema>(schema: S, value: unknown): Promise<Infer<S>> {
  if (!isStandard(schema)) return value as Infer<S>;
  const result = await schema["~standard"].validate(value);
  if (result.issues) throw new TypeError(result.issues.map(describe).join("\n"));
  return result.value as Infer<S>;
}

function describe({ path = [], message }: Issue): string {
  return `/${path.map((step) => String(typeof step === "object" ? step.key : step)).join("/")}: ${message}`;
}
