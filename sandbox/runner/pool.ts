import { ToolError } from "../../src/base/errors.ts";
import type { DriverOptions, SandboxCommand } from "../backends/driver.ts";
import type { Folders } from "../layout.ts";
import { entryAt } from "../paths.ts";
import { arrange, type Rule } from "../rules.ts";
import type { Exit } from "../sandbox.ts";
import { TRANSPILED_CODE } from "./launch.ts";
import type { SharedNetwork } from "./network.ts";
import { Runner, type RunnerProcess } from "./runner.ts";

const MAX_TRIES = 4;

/** Without one of these, a sandbox has a loopback of its own and nothing else. */
export type RunnerNetwork = "host" | SharedNetwork | undefined;

/** Makes a sandbox with these rules, and starts a runner in it. */
type StartRunner = (rules: Rule[], network: RunnerNetwork) => RunnerProcess;

/** Decides which runner a command gets, for the backends whose runner is inside the sandbox. */
export class RunnerPool {
  /** Each runner, and a promise that it has been cleaned up. */
  readonly #open = new Map<Runner, Promise<void>>();
  #shared?: { runner: Runner; key: string; used: boolean };
  /** Made for the first background command. All later runners join it. */
  #network?: SharedNetwork;
  #openingNetwork?: Promise<SharedNetwork | undefined>;

  constructor(
    private readonly folders: Folders,
    private readonly start: StartRunner,
    private readonly openNetwork: () => Promise<SharedNetwork | undefined>,
  ) {}

  /** The runner that commands share. Mounts are fixed when a sandbox is made, so other rules need a new runner. */
  warmUp(commandRules: Rule[]): Runner {
    const rules = arrange([...commandRules, { path: this.folders.commands, access: "read" }]);
    const key = JSON.stringify([
      this.#network?.id,
      rules.map((rule) => [rule, entryAt(rule.source ?? rule.path)?.ino]),
    ]);
    if (this.#shared?.key !== key || !this.#shared.runner.usable) {
      this.#shared?.runner.retire();
      this.#shared = { runner: this.#startRunner(rules, this.#network), key, used: false };
    }
    return this.#shared.runner;
  }

  async run(command: SandboxCommand, options: DriverOptions, tries = 1): Promise<Exit> {
    if (options.background) this.#network = await (this.#openingNetwork ??= this.openNetwork());
    let exit: Exit | "stale";
    if (command.hasSecrets) exit = await runAlone(this.#takeUnused(command.rules), command, options);
    else {
      const runner = this.warmUp(command.rules);
      this.#shared!.used ||= !options.isProbe;
      exit = await runner.run(command, options);
    }
    if (exit !== "stale") return exit;
    if (tries < MAX_TRIES) return await this.run(command, options, tries + 1);
    throw new ToolError(
      "The sandbox keeps losing the mounts that protect files, so the command was not run. " +
        "With Docker Desktop, choose another virtual machine manager than Docker VMM in its settings.",
    );
  }

  async runOnline(command: SandboxCommand, options: DriverOptions): Promise<Exit> {
    const exit = await runAlone(this.#startRunner(command.rules, "host"), command, options);
    if (exit === "stale") throw new ToolError("The sandbox lost a mount as it started. Try again.");
    return exit;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open].flatMap(([runner, cleanedUp]) => [runner.close(), cleanedUp]));
    await (await this.#openingNetwork)?.[Symbol.asyncDispose]();
  }

  /** A runner that has run no command but the probe, and that no other command will get. */
  #takeUnused(rules: Rule[]): Runner {
    if (this.#shared?.used) return this.#startRunner(rules, this.#network);
    const runner = this.warmUp(rules);
    this.#shared = undefined;
    return runner;
  }

  #startRunner(rules: Rule[], network: RunnerNetwork): Runner {
    const cache = Deno.makeTempDirSync({ dir: this.folders.backend });
    const own: Rule[] = [
      { path: this.folders.backend, access: "read" },
      { path: TRANSPILED_CODE, access: "write", source: cache },
    ];
    const runner = new Runner(this.start([...rules, ...own], network));
    const removeCache = (): Promise<void> => Deno.remove(cache, { recursive: true }).catch(() => {});
    this.#open.set(runner, runner.gone.then(removeCache).finally(() => this.#open.delete(runner)));
    return runner;
  }
}

function runAlone(runner: Runner, command: SandboxCommand, options: DriverOptions): Promise<Exit | "stale"> {
  return runner.run(command, options).finally(() => runner.retire());
}
