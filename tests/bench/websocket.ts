/**
 * 200 WebSocket clients follow a busy run on the built daemon, with and without one more that has stopped reading.
 * It fails unless every client, the stalled one too once it reads again, has each entry once and in order.
 */
import assert from "node:assert/strict";
import { sleep } from "../../src/base/wait.ts";
import { serveApi } from "../api/api.ts";
import { PASS } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { byPurpose } from "../support/service.ts";

const CLIENTS = 200;
const NODES = 600;
const CHAINS = 4;
const MODEL_MS = 20;

/** The stalled client starts this far back, which is more than the kernel will buffer for it. */
const BACKLOG_MB = 16;

function follow(url, headers) {
  const socket = new WebSocket(url, { headers });
  const client = { seqs: [], delaysMs: [], opened: new Promise((resolve) => socket.onopen = resolve) };
  client.finished = new Promise((resolve, reject) => {
    socket.onclose = ({ code }) => reject(new Error(`A socket closed early, with ${code}`));
    socket.onmessage = ({ data }) => {
      const { seq, at, type, status } = JSON.parse(data);
      client.seqs.push(seq);
      if (type === "node.finished") client.delaysMs.push(Date.now() - at);
      if (type !== "run.stopped" || status === "planned") return;
      resolve();
      socket.close();
    };
  });
  return client;
}

/** Passes one connection on to `port`, but after the handshake reads nothing from it until `released` resolves. */
function stallingRelay(port, released) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  listener.accept().then(async (client) => {
    listener.close();
    const daemon = await Deno.connect({ hostname: "127.0.0.1", port });
    client.readable.pipeTo(daemon.writable).catch(() => {});
    const handshake = new Uint8Array(512);
    await client.write(handshake.subarray(0, await daemon.read(handshake)));
    await released;
    await daemon.readable.pipeTo(client.writable).catch(() => {});
  });
  return listener.addr.port;
}

async function measure(count, withStalled) {
  await using ollama = fakeOllama(byPurpose({ audit: PASS, work: () => sleep(MODEL_MS).then(() => "Done.") }));
  await using api = await serveApi({ servers: [ollama] });
  const { owner, daemon, site } = api;
  const { id } = await owner.plan(Array.from({ length: NODES }, (_, n) => (
    { id: `n${n}`, prompt: `Step ${n}`, tools: [], needs: n < CHAINS ? [] : [`n${n - CHAINS}`] }
  )));
  const { journal } = site.service.store;
  for (let mb = 0; mb < BACKLOG_MB; mb++) await journal.append(id, { type: "notice", text: "word ".repeat(200_000) });
  const backlog = (await journal.read(id)).length;

  const connect = (port, after) => follow(`ws://127.0.0.1:${port}/ws/plans/${id}?after=${after}`, owner.headers);
  const release = Promise.withResolvers();
  const stalled = withStalled ? [connect(stallingRelay(daemon.port, release.promise), 0)] : [];
  const clients = Array.from({ length: count }, () => connect(daemon.port, backlog));
  await Promise.all([...stalled, ...clients].map(({ opened }) => opened));

  const startMs = Date.now();
  await owner.post(`/api/plans/${id}/approve?wait=0`);
  await Promise.all(clients.map(({ finished }) => finished));
  for (const { seqs } of stalled) assert.ok(seqs.length < backlog);
  release.resolve();
  await Promise.all(stalled.map(({ finished }) => finished));

  const entries = await journal.read(id);
  const all = entries.map(({ seq }) => seq);
  assert.equal(entries.at(-1).status, "done", entries.at(-1).error);
  for (const { seqs } of clients) assert.deepEqual(seqs, all.slice(backlog));
  for (const { seqs } of stalled) assert.deepEqual(seqs, all);
  const delaysMs = clients.flatMap((client) => client.delaysMs).sort((a, b) => a - b);
  const percentile = (part) => delaysMs[Math.floor(delaysMs.length * part)];
  return {
    clients: `${count}${withStalled ? " and 1 stalled" : ""}`,
    entries: entries.length - backlog,
    "run ms": entries.at(-1).at - startMs,
    "delay p50 ms": percentile(0.5),
    "delay p99 ms": percentile(0.99),
  };
}

console.table([await measure(1, false), await measure(CLIENTS, false), await measure(CLIENTS, true)]);
