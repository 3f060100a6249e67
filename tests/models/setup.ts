import assert from "node:assert/strict";
import { ModelError } from "../../src/models/model.ts";
import { createRouter } from "../../src/models/router.ts";
import { BudgetError } from "../../src/base/errors.ts";
import { systemClock } from "../../src/base/wait.ts";
import { deadUrl } from "../support/fake_models.ts";

export const READ_FILE = {
  name: "read_file",
  description: "Read a file",
  parameters: {
    type: "object",
    properties: { path: { type: "string" }, lines: { type: "integer" } },
    required: ["path"],
  },
};

/** The part of the settings that models read. Ollama is nowhere unless `env` says otherwise. */
export function settingsFor(env = {}, { models = {}, openai = {} } = {}) {
  return {
    home: "/home/me/.agentcore",
    local_only: false,
    models,
    providers: {
      anthropic: { apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL },
      ollama: { host: env.OLLAMA_HOST ?? deadUrl() },
      openai: {
        apiKey: env.OPENAI_API_KEY,
        baseUrl: env.OPENAI_BASE_URL,
        model: env.OPENAI_MODEL,
        extraHeaders: {},
        disableToolChoice: false,
        ...openai,
      },
    },
  };
}

export function routerFor(env, { models, openai, ...options } = {}) {
  const settings = settingsFor(env, { models, openai });
  return createRouter({ settings, localOnly: false, mock: false, clock: systemClock, ...options });
}

export const workerFor = (env, options) => routerFor(env, options).model("worker");

export const user = (text) => ({ role: "user", text });
export const assistant = (reply) => ({ role: "assistant", ...reply });
export const result = (call, text, failed = false) => ({
  role: "tool",
  callId: call.id,
  name: call.name,
  text,
  failed,
});

export function ask(overrides = {}) {
  return {
    system: "Be brief.",
    messages: [user("Hello")],
    tools: [],
    signal: new AbortController().signal,
    ...overrides,
  };
}

/** Waits for a `ModelError` of this kind whose message is one line and matches. */
export async function failsWith(promise, failure, pattern) {
  const error = await promise.then(() => assert.fail("The call succeeded"), (error) => error);
  if (!(error instanceof ModelError)) throw error;
  assert.match(error.message, pattern);
  assert.doesNotMatch(error.message, /\n/);
  assert.equal(error.failure, failure);
  return error;
}

/** An account with one cap, which records how each reservation ended. */
export function accountOf(capUsd = Infinity) {
  const entries = [];
  return {
    entries,
    reserve({ minUsd, maxUsd }) {
      const left = capUsd -
        entries.reduce((sum, { reserved, charge, released }) => sum + (released ? 0 : charge?.usd ?? reserved), 0);
      if (minUsd > left) return Promise.reject(new BudgetError("Over the cap"));
      const entry = { reserved: Math.min(maxUsd, left) };
      entries.push(entry);
      const end = (fields) => {
        assert.deepEqual(Object.keys(entry), ["reserved"], "A reservation ended twice");
        return Promise.resolve(void Object.assign(entry, fields));
      };
      return Promise.resolve({
        usd: entry.reserved,
        settle: (charge) => end({ charge }),
        release: () => end({ released: true }),
      });
    },
  };
}

/** A clock on which every sleep passes at once. */
export function instantClock() {
  const clock = {
    time: 0,
    slept: [],
    now: () => clock.time,
    sleep(ms) {
      clock.slept.push(ms);
      clock.time += ms;
      return Promise.resolve();
    },
  };
  return clock;
}

/** A clock on which nothing passes until `expire` ends the sleeps that are under way. */
export function manualClock() {
  const sleeps = new Set();
  return {
    now: () => 0,
    sleep: (_ms, signal) =>
      new Promise((resolve, reject) => {
        sleeps.add(resolve);
        signal.addEventListener("abort", () => reject(signal.reason));
      }),
    expire: () => sleeps.forEach((resolve) => resolve()),
  };
}
