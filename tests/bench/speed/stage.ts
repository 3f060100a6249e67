/** What all contenders share: one model server, one workspace and one environment. Each has a home of its own. */
import assert from "node:assert/strict";
import { dirname, join, resolve } from "node:path";
import { ModelServer } from "./model.ts";
import { NODE_FOLDER } from "./peers.ts";

export interface Finished {
  startedMs: number;
  tookMs: number;
  out: string;
}

export class Stage implements AsyncDisposable {
  readonly model = new ModelServer();
  /** Not under /tmp, where Codex declines to install the helpers of its sandbox. */
  readonly root = Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "agentcore-bench-" });
  readonly workspace = join(this.root, "workspace");
  /** A link to the launcher, as npm installs it. */
  readonly agentcore = join(this.root, "agentcore-link");

  static async open(): Promise<Stage> {
    const stage = new Stage();
    Deno.symlinkSync(resolve(Deno.env.get("AGENTCORE_TEST_DIST") ?? "dist", "agentcore"), stage.agentcore);
    for (let n = 0; n < 100; n++) stage.write(`workspace/part${n % 10}/note${n}.txt`, `Note ${n}\n`.repeat(200));
    await stage.run("git", ["git", "init", "--quiet"]);
    return stage;
  }

  /** Returns the file's whole path. */
  write(path: string, text: string): string {
    const file = join(this.root, path);
    Deno.mkdirSync(dirname(file), { recursive: true });
    Deno.writeTextFileSync(file, text);
    return file;
  }

  /** Runs a command to its end in the workspace, with none of our own environment. `home` is a folder's name. */
  async run(home: string, command: string[], env: Record<string, string> = {}): Promise<Finished> {
    Deno.mkdirSync(join(this.root, home), { recursive: true });
    const timed = new Deno.Command(command[0]!, {
      args: command.slice(1),
      cwd: this.workspace,
      clearEnv: true,
      env: { PATH: `${NODE_FOLDER}/bin:/usr/local/bin:/usr/bin:/bin`, HOME: join(this.root, home), ...env },
      stdin: "null",
      signal: AbortSignal.timeout(120_000),
    });
    const startedMs = performance.now();
    const { success, stdout, stderr } = await timed.output();
    const tookMs = performance.now() - startedMs;
    const [out, err] = [new TextDecoder().decode(stdout), new TextDecoder().decode(stderr)];
    assert.ok(success, `${command.join(" ")} failed:\n${out}${err}`);
    return { startedMs, tookMs, out };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.model[Symbol.asyncDispose]();
    Deno.removeSync(this.root, { recursive: true });
  }
}
