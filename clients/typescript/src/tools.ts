/** The functions that an app lends to an agent. */
import type * as p from "./protocol.js";
import { type Infer, jsonSchemaOf, parse, type Schema } from "./schema.js";

export interface Tool {
  readonly spec: p.ClientTool;
  call(input: unknown, signal: AbortSignal): Promise<string | p.ToolContent[]>;
}

export interface ToolOptions<S extends Schema> {
  name: string;
  description: string;
  input: S;
  /**
   * A string or a `Content` reaches the model as it is, any other value as JSON, and an exception as its message.
   * `signal` is aborted when the call has ended without an answer, as on an interrupt.
   */
  run: (input: Infer<S>, signal: AbortSignal) => unknown;
}

/** A tool's answer that holds images. */
export class Content {
  constructor(readonly parts: p.ToolContent[]) {}
}

export function tool<S extends Schema>({ name, description, input, run }: ToolOptions<S>): Tool {
  return {
    spec: { name, description, input_schema: jsonSchemaOf(input) },
    async call(value, signal) {
      const output = await run(await parse(input, value), signal);
      if (output instanceof Content) return output.parts;
      return typeof output === "string" ? output : JSON.stringify(output ?? null);
    },
  };
}
