/** An installation with a bot, a scripted model, an owner and a guest. */
import { runDaemon } from "../../src/daemon/daemon.ts";
import { openService } from "../../src/service/service.ts";
import { call, installation, PASS } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { fakeTelegram } from "../support/fake_telegram.ts";
import { byPurpose } from "../support/service.ts";

export const USERS = `users:
  - { id: me, role: owner, platforms: { telegram: "11" } }
  - { id: guest, role: user, runs_per_hour: 2, platforms: { telegram: "22" } }
`;

export function botSite({ work, plan, telegram: options, home, env, files } = {}) {
  const telegram = fakeTelegram(options);
  const model = fakeOllama(byPurpose({ work, plan, audit: PASS, classify: '{"kind": "chore"}' }));
  const site = installation({ home: { "config.yaml": USERS, ...home }, servers: [telegram, model], env, files });
  return {
    ...site,
    telegram,
    model,
    me: telegram.person(11),
    guest: telegram.person(22),
    async [Symbol.asyncDispose]() {
      using _ = site;
      await using _telegram = telegram;
      await using _model = model;
    },
  };
}

/** A worker that makes one call, and then answers. */
export const calling = (name, args, answer = "Finished.") => (request) =>
  request.messages.at(-1).role === "tool" ? answer : call(name, args);

export const promptOf = (request) => request.messages.map(({ text }) => text).join("\n");

/** The daemon in the test's own process, where it can be given a clock. */
export async function daemonHere(env, clock) {
  const service = await openService(env, clock);
  const stop = new AbortController();
  const running = runDaemon(service, { env, port: 0, signal: stop.signal, onLog() {} });
  let stopped;
  return {
    service,
    [Symbol.asyncDispose]() {
      stop.abort();
      return stopped ??= running.finally(() => service[Symbol.dispose]());
    },
  };
}
