import assert from "node:assert/strict";
import { serve } from "../support/web.ts";

/** In a process of its own, since only a flag lets a program force a collection. */
const PROGRAM = `
  import { exchange } from "${import.meta.resolve("../../src/models/providers/exchange.ts")}";
  import { sleep, systemClock } from "${import.meta.resolve("../../src/base/wait.ts")}";
  const controller = new AbortController();
  const endpoint = { clock: systemClock, firstByteMs: 60_000, idleMs: 60_000 };
  const reading = exchange(endpoint, controller.signal, async (fetch) => {
    for await (const _ of (await fetch(Deno.args[0], { method: "POST", body: "hi" })).body);
  });
  for (let n = 0; n < 10; n++) await sleep(30).then(() => gc());
  controller.abort("aborted");
  console.log(await Promise.race([reading.catch(String), sleep(10_000).then(() => "still reading")]));
  Deno.exit();
`;

Deno.test("an abort ends a stalled stream even after a garbage collection", async () => {
  await using stalled = serve(() =>
    new Response(new ReadableStream({ start: (body) => body.enqueue(new Uint8Array(1)) }))
  );
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", "--v8-flags=--expose-gc", PROGRAM, stalled.url],
  }).output();
  assert.equal(new TextDecoder().decode(stdout), "aborted\n");
});
