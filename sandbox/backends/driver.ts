import type { SandboxSettings } from "../../src/config/settings.ts";
import type { Folders } from "../layout.ts";
import type { Reach } from "../reach.ts";
import type { Rule } from "../rules.ts";
import type { ExecOptions, Exit, Program, Sandbox, SandboxPolicy } from "../sandbox.ts";

export interface CommandLine {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface SandboxCommand extends CommandLine {
  /** The backend adds the rules that its own programs need. */
  rules: Rule[];
  /** The folder that holds this command's script and files. */
  folder: string;
  /** If so, it shares its sandbox with no other command. */
  hasSecrets?: boolean;
}

export interface DriverOptions extends Omit<ExecOptions, "env"> {
  /** The command is agentcore's own check of the backend, so it can be trusted. */
  isProbe?: boolean;
  /** Told the id of the command's first process, as the runner knows it. */
  onStart?(pid: number): void;
}

/** A backend that has been opened for one policy. */
export interface OpenBackend {
  /** PATH, and whatever else the programs there need. */
  env: Record<string, string>;
  /** The temporary folder, as commands know it. */
  tmp: string;
  /** A real `deno`. Without one, agentcore's own binary runs TypeScript. */
  deno?: string;
  shell: string;
  /** What the backend shows of the host because programs need it. */
  shown: Rule[];
  /** Starts the runner that a command with these rules will use, and does not wait for it. */
  warmUp?(rules: Rule[]): unknown;
  run(command: SandboxCommand, options: DriverOptions): Promise<Exit>;
  /** Runs a package manager, with the host's network. */
  runOnline(command: SandboxCommand, options: DriverOptions): Promise<Exit>;
  close(): Promise<void>;
}

/** What an open sandbox is made of. */
export interface SandboxParts extends Pick<Sandbox, "backend" | "languages"> {
  policy: SandboxPolicy;
  folders: Folders;
  reach: Reach;
  opened: OpenBackend;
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
  /** Throws an error that says what is missing. Only the probe shows that the backend really confines a command. */
  inspect(settings: SandboxSettings, hostEnv: Record<string, string>): Promise<Abilities> | Abilities;
  /** `firstRules` gives the rules that the first command will need, for a backend that starts its runner at once. */
  open(
    policy: SandboxPolicy,
    folders: Folders,
    start: { signal: AbortSignal; firstRules(): Rule[] },
  ): Promise<OpenBackend> | OpenBackend;
  /** A quick look, with no probe, at whether it will run a shell here. */
  seemsUsable?(hostEnv: Record<string, string>): boolean;
  /** Opening takes long, so the probe waits until a run needs the sandbox. */
  slowToOpen?: boolean;
}
