/** How each agent is given a task. docs/speed.md names all that differs from its defaults. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { MODEL, type Reply } from "./model.ts";
import { PEERS_FOLDER } from "./peers.ts";
import type { Finished, Stage } from "./stage.ts";

const KEY = "a-dummy-key-for-the-benchmark";

export interface Agent {
  ask(stage: Stage, task: string): Promise<Finished>;
  /** The model's call of its shell tool. */
  shell(command: string): Reply;
}

/** A made-up model is in no table, so it is given a price, as pi is given its window. */
const CHOICE = `{ model: openai/${MODEL}, price: { input: 1, output: 5 } }`;
const CONFIG = `models:\n  cheap: ${CHOICE}\n  worker: ${CHOICE}\n  auditor: ${CHOICE}\n`;

/** `data` is the AGENTCORE_HOME. It is given a config.yaml, as most users have one. */
export function runAgentcore(stage: Stage, args: string[], data = join(stage.root, "data")): Promise<Finished> {
  const config = join(data, "config.yaml");
  if (!existsSync(config)) {
    Deno.mkdirSync(data, { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(config, CONFIG);
  }
  return stage.run("agentcore", [stage.agentcore, ...args], {
    AGENTCORE_HOME: data,
    OPENAI_BASE_URL: stage.model.url,
    OPENAI_API_KEY: KEY,
    OPENAI_MODEL: MODEL,
    // It looks for both by itself, and must find neither.
    OLLAMA_HOST: stage.model.url,
    DOCKER_HOST: `unix://${stage.root}/no-docker.sock`,
  });
}

export const agentcore: Agent = {
  ask: (stage, task) => runAgentcore(stage, ["run", "--yes", task]),
  shell: (command) => ({ tool: "shell", args: { command } }),
};

export const pi: Agent = {
  ask(stage, task) {
    const models = [{ id: MODEL, contextWindow: 128_000, maxTokens: 16_000 }];
    const mock = { baseUrl: `${stage.model.url}/v1`, api: "openai-completions", apiKey: KEY, models };
    stage.write("pi/.pi/agent/models.json", JSON.stringify({ providers: { mock } }));
    const program = join(PEERS_FOLDER, "node_modules/.bin/pi");
    return stage.run("pi", [program, "--offline", "--provider", "mock", "--model", MODEL, "-p", task]);
  },
  shell: (command) => ({ tool: "bash", args: { command } }),
};

export const codex: Agent = {
  ask(stage, task) {
    stage.write(
      "codex/.codex/config.toml",
      `model = "${MODEL}"
       model_provider = "mock"
       model_providers.mock = { name = "mock", base_url = "${stage.model.url}/v1", env_key = "KEY", wire_api = "responses" }
       analytics.enabled = false`,
    );
    // The native binary, without the Node launcher that npm puts in front of it.
    const { arch } = Deno.build;
    const platform = `codex-linux-${arch === "x86_64" ? "x64" : "arm64"}`;
    const program = join(PEERS_FOLDER, `node_modules/@openai/${platform}/vendor/${arch}-unknown-linux-musl/bin/codex`);
    return stage.run("codex", [program, "exec", "-s", "workspace-write", task], { KEY });
  },
  shell: (cmd) => ({ tool: "exec_command", args: { cmd } }),
};
