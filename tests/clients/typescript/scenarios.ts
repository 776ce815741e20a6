// Each scenario prints what it saw, as JSON. tests/clients/test_behaviour.py judges it, and the same from Rust.
import { once as nextEvent } from "node:events";
import { Client, ConnectionError, Content, HostlerError, tool, type TurnFailed } from "hostler-client";
import type { Callbacks, ClientOptions, MockConfig, SessionEvent } from "hostler-client";
import { z } from "zod";

const [name = "", ...texts] = process.argv.slice(2);
const start = (options?: ClientOptions) => Client.start(undefined, options);

async function spawn(client: Client, options: Omit<MockConfig, "type"> = {}): Promise<string> {
  const config = { workspace: process.cwd(), provider: "mock", provider_config: { type: "mock" as const, ...options } };
  return (await client.sessionSpawn({ config })).session.session_id;
}

async function prompt(client: Client, session_id: string, text = ""): Promise<string> {
  return (await client.turnStart({ session_id, input: [{ type: "text", text }] })).turn_id;
}

async function untilEnd(events: AsyncIterable<SessionEvent>, turnId: string, each?: (entry: SessionEvent) => void) {
  const seen = [];
  for await (const entry of events) {
    seen.push(entry);
    each?.(entry);
    if (entry.event.type === "turn_completed" && entry.turn_id === turnId) break;
  }
  return seen;
}

function kill(client: Client): void {
  if (client.pid) process.kill(client.pid, "SIGKILL");
}

async function failure(attempt: Promise<unknown>): Promise<unknown> {
  try {
    await attempt;
    return "no failure";
  } catch (error) {
    if (error instanceof HostlerError) return { code: error.code, type: error.type, data: error.data };
    if (error instanceof ConnectionError) return { connection: error.message };
    throw error;
  }
}

const scenarios: Record<string, (client: Client) => Promise<unknown>> = {
  async killed(client) {
    const id = await spawn(client, { delay_ms: 20 });
    await prompt(client, id, texts[0]);
    const queued = await prompt(client, id, texts[1]);
    let deltas = 0;
    return untilEnd(client.events(id), queued, ({ event }) => {
      if (event.type === "message_delta" && ++deltas === 3) kill(client);
    });
  },

  async turns(client) {
    const on = (scenario: MockConfig["scenario"], onApproval?: Callbacks["onApproval"]) =>
      client.spawn({ provider: "mock", provider_config: { type: "mock", scenario }, onApproval });
    const answers = [];
    for (const onApproval of [undefined, () => "allow" as const, () => Promise.reject(new Error("No"))]) {
      answers.push((await (await on("approval", onApproval)).run("go")).text);
    }
    const session = await on("approval");
    const streamed = [];
    for await (const event of session.stream("go")) streamed.push(event.type);
    await session.close();
    const resumed = await client.resume(session.id, { onApproval: () => ({ decision: "allow" }) });
    const failed = await (await on("rate_limit")).run("go").catch((error: unknown) => (error as TurnFailed).kind);
    return { answers, streamed, resumed: (await resumed.run("go")).text, failed };
  },

  async tools(client) {
    const input = z.object({ n: z.number() });
    const description = "A test";
    let cancelled: Promise<unknown> = Promise.reject(new Error("The endless tool never ran."));
    cancelled.catch(() => undefined);
    const tools = [
      tool({ name: "double", description, input, run: ({ n }) => ({ n: n * 2 }) }),
      tool({ name: "broken", description, input, run: () => Promise.reject(new Error("Out of stock")) }),
      tool({
        name: "picture",
        description,
        input: { type: "object" },
        run: () => new Content([{ type: "image", media_type: "image/png", data: texts[0] ?? "" }]),
      }),
      tool({
        name: "endless",
        description,
        input,
        run(_, signal) {
          void client.turnInterrupt({ session_id: waiting.id });
          return (cancelled = nextEvent(signal, "abort"));
        },
      }),
    ];
    const calling = (...names: string[]) => {
      const tool_calls = names.map((name) => ({ name, input: { n: 20 } }));
      return client.spawn({ provider: "mock", provider_config: { type: "mock", tool_calls }, tools });
    };
    const waiting = await calling("endless");
    const endless = await waiting.run("go").catch((error: unknown) => (error as TurnFailed).kind);
    await cancelled;
    const session = await calling("double", "broken", "picture");
    const { text } = await session.run("go");
    kill(client);
    return { session_id: session.id, endless, replies: [text, (await session.run("go")).text] };
  },

  async slow_reader(client) {
    const id = await spawn(client);
    const slow = client.events(id);
    const first = (await slow.next()).value;
    const fast: SessionEvent[] = [];
    let turn = "";
    while (fast.length < Number(texts[0])) {
      turn = await prompt(client, id, "hi");
      fast.push(...(await untilEnd(client.events(id, fast.length), turn)));
    }
    return { fast, slow: [first, ...(await untilEnd(slow, turn))], late: await untilEnd(client.events(id, 5), turn) };
  },

  async refusals(client) {
    let deep = {};
    for (let level = 0; level < 100; level++) deep = { deep };
    const id = await spawn(client);
    const following = failure(untilEnd(client.events(id), "never"));
    await untilEnd(client.events(id), await prompt(client, id, "hi"));
    await client.sessionDelete({ session_id: id });
    return {
      config: await failure(client.agentCreate({ config: { workspace: "relative", provider: "mock" } })),
      params: await failure(client.turnStart({ session_id: id, input: [] })),
      deep: await failure(client.configUpdate({ agent_id: "a", patch: deep })),
      long: await failure(prompt(client, id, "x".repeat(64 * 1024 * 1024))),
      deleted: await following,
      agents: (await client.agentList()).agents.length,
    };
  },

  async commands() {
    const greeted = await Client.start(["sh", "-c", "echo Welcome; exec hostler serve"]);
    await greeted.close();
    const once = await start({ restartDelaysMs: [] });
    const following = failure(untilEnd(once.events(await spawn(once)), "never"));
    kill(once);
    return {
      greeted: greeted.info.server_info.name,
      missing: await failure(Client.start(["no-such-server"])),
      failing: await failure(Client.start(["sh", "-c", "echo Permission denied >&2; exit 255"])),
      stream_without_restarts: await following,
      call_without_restarts: await failure(once.agentList()),
    };
  },

  async watching(client) {
    const changed = () => new Promise<string>((resolve) => client.on("agent/changed", (it) => resolve(it.agent_id)));
    const create = async (name: string) => {
      const announced = changed();
      const { agent } = await client.agentCreate({ config: { workspace: process.cwd(), provider: "mock", name } });
      return [agent.agent_id, await announced];
    };
    const before = await create("before");
    await new Promise((resolve) => {
      client.on("reconnected", resolve);
      kill(client);
    });
    return [before, await create("after")];
  },

  async closing(client) {
    const id = await spawn(client);
    const following = failure(untilEnd(client.events(id), "never"));
    await untilEnd(client.events(id), await prompt(client, id, "hi"));
    await client.close();

    const patient = await start({ restartDelaysMs: [3_600_000] });
    await new Promise((resolve) => {
      patient.on("disconnected", resolve);
      kill(patient);
    });
    await patient.close();

    return { pid: client.pid, stream: await following, call: await failure(client.agentList()) };
  },

  async aborting(client) {
    const id = await spawn(client);
    const controller = new AbortController();
    const following = failure(untilEnd(client.events(id, 0, controller.signal), "never"));
    await untilEnd(client.events(id), await prompt(client, id, "hi"));
    const call = client.providerList({}, controller.signal).catch((error: unknown) => (error as Error).name);
    setImmediate(() => controller.abort());
    return { stream: await following, call: await call, agents: (await client.agentList()).agents.length };
  },
};

const client = await start({ watch: true });
console.log(JSON.stringify(await scenarios[name]?.(client)));
await client.close();
