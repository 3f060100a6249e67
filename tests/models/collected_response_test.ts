import assert from "node:assert/strict";
import { fakeOllama } from "../support/fake_models.ts";

/** In a process of its own, since only a flag lets a program force a collection. */
const PROGRAM = `
  import { exchange } from "${import.meta.resolve("../../src/models/providers/exchange.ts")}";
  import { sleep, systemClock } from "${import.meta.resolve("../../src/protocol/wait.ts")}";
  const controller = new AbortController();
  const endpoint = { clock: systemClock, firstByteMs: 60_000, idleMs: 60_000 };
  const body = JSON.stringify({ model: "qwen3.5:4b", messages: [{ role: "user", content: "hi" }] });
  const reading = exchange(endpoint, controller.signal, async (fetch) => {
    const text = (await fetch(Deno.args[0] + "/api/chat", { method: "POST", body })).text();
    for (let n = 0; n < 3; n++) await sleep(10).then(gc);
    controller.abort("aborted");
    return text;
  });
  console.log(await Promise.race([reading.catch(String), sleep(10_000).then(() => "still reading")]));
  Deno.exit();
`;

Deno.test("an abort ends a stalled stream even after a garbage collection", async () => {
  await using ollama = fakeOllama([{ text: "and so", ending: "stall" }]);
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", "--v8-flags=--expose-gc", PROGRAM, ollama.url],
  }).output();
  assert.equal(new TextDecoder().decode(stdout), "aborted\n");
});
