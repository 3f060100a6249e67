import type { SandboxSettings } from "../../src/config/settings.ts";
import type { Folders } from "../layout.ts";
import type { Rule } from "../rules.ts";
import type { ExecOptions, Exit, Policy, Program } from "../sandbox.ts";

export interface Command {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** The backend adds what its own programs need. */
  rules: Rule[];
  /** This command's own folder. The one above it, its berth, holds nothing else. */
  folder: string;
}

export type RunOptions = Omit<ExecOptions, "env">;

/** An open backend: a place where commands run confined. */
export interface Enclosure {
  /** PATH, and whatever else the programs there need. */
  env: Record<string, string>;
  /** The temporary folder, as commands know it. */
  tmp: string;
  /** A real `deno`. Without one, agentcore's own binary runs TypeScript. */
  deno?: string;
  shell: string;
  /** What the backend shows of the host because programs need it. */
  shown: Rule[];
  run(command: Command, options: RunOptions): Promise<Exit>;
  /** Runs a package manager, with the host's network. */
  runOnline(command: Command, options: RunOptions): Promise<Exit>;
  close(): Promise<void>;
}

/** What a backend can do on this machine. */
export interface Abilities {
  languages: Program["language"][];
  /** How each limit is enforced, in a few words. */
  limits: Record<"time" | "memory" | "processes" | "cpu", string>;
  /** Whether commands can reach granted hosts. */
  network: boolean;
  /** Paths of the host that commands may read because programs need them. */
  readOnly: string[];
}

export interface Driver {
  /** Throws an error that says what is missing. It proves nothing: the probe does. */
  inspect(settings: SandboxSettings, hostEnv: Record<string, string>): Promise<Abilities> | Abilities;
  open(policy: Policy, folders: Folders, signal: AbortSignal): Promise<Enclosure> | Enclosure;
  /** Opening takes long, so the probe waits until a run needs the sandbox. */
  slowToOpen?: boolean;
}
