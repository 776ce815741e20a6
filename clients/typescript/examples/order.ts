import { run, tool } from "hostler-client";
import { z } from "zod";

const orderStatus = tool({
  name: "order_status",
  description: "Where an order is now",
  input: z.object({ id: z.string() }),
  run: ({ id }) => `Order ${id} is held at customs.`,
});

const { output } = await run("Why is order A1 late?", {
  provider: "codex",
  tools: [orderStatus],
  output: z.object({ reason: z.string() }),
  permissions: { mode: "read_only" },
});
console.log(output.reason);
