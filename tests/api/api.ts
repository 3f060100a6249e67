/** The built daemon with a client for each role. */
import assert from "node:assert/strict";
import { request as nodeRequest } from "node:http";
import { addUser, createToken } from "../../src/users/users.ts";
import { eventually } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { inProcess } from "../support/service.ts";

export const OWNER_TOKEN = "owner-token-7f3a9c1e5b";

/** Takes the options of `installation`. Declare it with `await using`. */
export async function serveApi({ env, ...options } = {}) {
  const site = await inProcess({ ...options, env: { AGENTCORE_API_TOKEN: OWNER_TOKEN, ...env } });
  const start = () => startDaemon({ ...site, start: site.launch });
  const api = {
    site,
    daemon: await start(),
    owner: client({ authorization: `Bearer ${OWNER_TOKEN}` }),
    stranger: client({}),
    client,
    async newUser(id, role = "user") {
      addUser(site.service, { id, role, platforms: {} });
      return client({ authorization: `Bearer ${await createToken(site.service, id)}` });
    },
    /** Kills the daemon and starts another. */
    async restart() {
      await api.daemon.kill();
      api.daemon = await start();
    },
    async [Symbol.asyncDispose]() {
      using _ = site;
      await api.daemon.kill();
    },
  };

  function client(own) {
    /** A body that is not text is sent as JSON. */
    async function send(method, path, body, headers) {
      const text = typeof body === "object" && !(body instanceof ReadableStream) ? JSON.stringify(body) : body;
      const init = { method, body: text, headers: { ...own, ...headers }, signal: AbortSignal.timeout(45_000) };
      const response = await fetch(api.daemon.url + path, init);
      const isJson = response.headers.get("content-type")?.includes("json");
      return { status: response.status, headers: response.headers, body: await response[isJson ? "json" : "text"]() };
    }

    /** Gives the body of an answer that must be a success. */
    async function succeed(...call) {
      const { status, body } = await send(...call);
      assert.ok(status < 300, `${call[0]} ${call[1]} gave ${status}: ${body.error}`);
      return body;
    }

    const post = (path, body) => succeed("POST", path, body);
    const plan = (nodes, rest) => post("/api/goals", { plan: { goal: "A test", nodes }, ...rest });
    return {
      headers: own,
      send,
      post,
      plan,
      get: (path) => succeed("GET", path),
      /** Plans, approves, and waits until the run stops. */
      run: async (nodes, rest) => post(`/api/plans/${(await plan(nodes, rest)).id}/approve?wait=30`),
      follow: (path) => follow(api.daemon.url.replace("http", "ws") + path, own),
    };
  }
  return api;
}

async function follow(url, headers) {
  const socket = new WebSocket(url, { headers });
  const messages = [];
  socket.onmessage = ({ data }) => messages.push(JSON.parse(data));
  const closed = new Promise((resolve) => socket.onclose = ({ code }) => resolve(code));
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  return {
    messages,
    closed,
    until: (status) =>
      eventually(() => messages.some((entry) => entry.type === "run.stopped" && entry.status === status)),
    [Symbol.asyncDispose]: () => (socket.close(), closed),
  };
}

/** The status of a request to the daemon with headers that fetch will not send, such as Host. */
export function statusWith({ port }, method, path, headers) {
  return new Promise((resolve, reject) => {
    nodeRequest({ host: "127.0.0.1", port, method, path, headers, agent: false }, (response) => {
      response.resume().on("end", () => resolve(response.statusCode));
    }).on("error", reject).end();
  });
}

export function assertRefused({ status, body }, expected, field, text = /./) {
  assert.deepEqual([status, body.field], [expected, field], body.error);
  assert.match(body.error, text);
}

export const sum = (id, expression = "1 + 1", rest = {}) => ({ id, tool: "calculate", args: { expression }, ...rest });
export const remove = (id, path, rest = {}) => ({ id, tool: "delete_file", args: { path }, ...rest });

/** Runs the cases side by side against one daemon, each as a step of its own. */
export async function together(t, cases) {
  const started = Object.entries(cases).map(([name, work]) => [name, Promise.allSettled([work()])]);
  for (const [name, settled] of started) {
    await t.step(name, async () => {
      const [{ status, reason }] = await settled;
      if (status === "rejected") throw reason;
    });
  }
}
