/** Installs the peers, once, outside the project. */
import { existsSync } from "node:fs";
import { join } from "node:path";

export const PEERS = ["pi", "codex", "langgraph"];

/** The newest Node, which also starts the fastest. */
const NODE = "nodejs=26.10.0";
const PACKAGES = {
  "@earendil-works/pi-coding-agent": "1.10.0",
  "@openai/codex": "0.177.3",
  "@langchain/langgraph": "1.7.5",
  "@langchain/langgraph-checkpoint-sqlite": "1.0.4",
  "@langchain/core": "1.5.1",
  "zod": "4.6.7",
};

export const CACHE = Deno.env.get("AGENTCORE_BENCH_CACHE") ?? join(Deno.env.get("HOME")!, ".cache/agentcore-bench");
export const NODE_FOLDER = join(CACHE, "node");
export const PEERS_FOLDER = join(CACHE, "peers");

export async function installPeers(): Promise<void> {
  const stamp = join(CACHE, "installed");
  const wanted = JSON.stringify([NODE, PACKAGES]);
  if (existsSync(stamp) && Deno.readTextFileSync(stamp) === wanted) return;

  console.error(`Installing the peers in ${CACHE}. This takes a few minutes, once.`);
  Deno.mkdirSync(PEERS_FOLDER, { recursive: true });
  Deno.writeTextFileSync(join(PEERS_FOLDER, "package.json"), JSON.stringify({ dependencies: PACKAGES }));
  await run("micromamba", "create", "--quiet", "--yes", "--prefix", NODE_FOLDER, "--channel", "conda-forge", NODE);
  await run("npm", "install", "--ignore-scripts");
  // The checkpointer's SQLite is the one package that needs its script.
  await run("npm", "run", "--silent", "--prefix", "node_modules/better-sqlite3", "build-release");
  Deno.writeTextFileSync(stamp, wanted);
}

async function run(program: string, ...args: string[]): Promise<void> {
  const env = { PATH: `${NODE_FOLDER}/bin:${Deno.env.get("PATH")}`, npm_config_nodedir: NODE_FOLDER };
  const { success, stderr } = await new Deno.Command(program, { args, env, cwd: PEERS_FOLDER }).output();
  if (!success) throw new Error(`${program} ${args.join(" ")} failed:\n${new TextDecoder().decode(stderr)}`);
}
