import { Client, type SpawnOptions } from "./client.js";
import type { Infer, Schema } from "./schema.js";
import type { Prompt, Result, RunOptions } from "./session.js";

/** Starts a server, runs one turn in a new session, and ends the server. `command` is that of `Client.start`. */
export async function run<S extends Schema>(
  prompt: Prompt,
  { command, output, signal, ...options }: SpawnOptions & RunOptions<S> & { command?: readonly string[] } = {},
): Promise<Result<Infer<S>>> {
  const client = await Client.start(command, {}, signal);
  try {
    return await (await client.spawn(options)).run(prompt, { output, signal });
  } finally {
    await client.close();
  }
}
