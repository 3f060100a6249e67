import type { Backend, SandboxSettings } from "../src/config/settings.ts";
import type { Egress } from "./egress/egress.ts";
import type { OuterRepository } from "./git/repository.ts";
import type { Rule } from "./rules.ts";

/** What one run's commands may touch. Paths are absolute, and the same inside as outside unless said otherwise. */
export interface SandboxPolicy {
  /** The working folder of every command. */
  workspace: string;
  /** Where commands find the workspace instead. Only bubblewrap and Docker can move a folder. */
  workspaceAt?: string;
  /** Further folders to show, by their real paths. They may lie under `home`. */
  mounts?: Rule[];
  /** Whether the workspace may be written. */
  write: boolean;
  /** Paths beside the workspace that may be written. */
  writePaths?: string[];
  /** Whether .git may be written too, until `allowGit` says otherwise. Its hooks and config never may. */
  git: boolean;
  /** agentcore's own data. It stays hidden even when it lies inside the workspace. */
  home: string;
  /** A folder of this run's, under `home`, where the sandbox keeps its private home, temporary files and packages. */
  scratch: string;
  /** A folder of this run's, under `home`, that commands may read. Files appear in it while the sandbox is open. */
  inputs: string;
  /** The project's virtual environment. It comes first on PATH. */
  venv?: string;
  /**
   * Commands work as they would for the user in this folder: with the repository that it is part of, and with its own
   * .venv. Code from others, such as a packaged agent, gets neither.
   */
  userEnvironment?: boolean;
  /** The host's environment. Commands see only TZ and what `settings.passthrough_env` names. */
  hostEnv: Record<string, string>;
  settings: SandboxSettings;
  /** Told, before any command runs, what commands can read of a repository around the workspace. */
  onRepository?: (repository: OuterRepository) => void;
  /** Told about slow preparations, such as building an image. */
  onProgress?: (line: string) => void;
}

/** A file or folder in the workspace that commands get less of than the policy gives. */
export interface Restriction {
  /** Absolute, as the host knows it. A path that does not exist when a command starts is passed over. */
  path: string;
  /**
   * With "read" it cannot be written, moved or deleted, also not by renaming a folder above it. A symbolic link itself
   * cannot be protected. Beyond 200 such paths, the folders that hold most of them become read-only as a whole.
   * With "hidden" it cannot be read either: a file refuses to open, and a folder is empty or refuses too.
   */
  access: "read" | "hidden";
  /** Whole sentences: why, and what would allow it. `explain` puts them after "Cannot write NAME: ". */
  reason: string;
}

export type Program =
  | { language: "shell"; code: string }
  /** `files` are temporary, by relative name, and the code can import them. */
  | { language: "typescript" | "python"; code: string; files?: Record<string, string> };

export interface ExecOptions {
  timeoutMs: number;
  signal: AbortSignal;
  /** Variables for this command alone. They count as secrets, so the command shares its sandbox with no other. */
  env?: Record<string, string>;
  /** The command goes on after the call that started it. Later commands can reach its servers on loopback. */
  background?: boolean;
  /** Decides this command's connections. Without it the command has no network. */
  egress?: Egress;
  /** What the command reads. Without it, stdin is closed. */
  stdin?: ReadableStream<Uint8Array>;
  onStdout(bytes: Uint8Array): void;
  onStderr(bytes: Uint8Array): void;
}

/** What a caller gives a program that it talks to. */
export type Pipes = Pick<ExecOptions, "signal" | "stdin" | "onStdout" | "onStderr">;

export interface Exit {
  code: number;
  /** The limit that ended the command, if one did. */
  limit?: "time" | "memory" | "processes";
}

export interface Packages {
  manager: "pip" | "npm";
  names: string[];
  /** This slows the install and speeds up every later start of Python, so it suits packages that are kept. */
  precompile?: boolean;
}

export interface Sandbox {
  backend: Backend;
  languages: Program["language"][];
  /** Starts the runner in the background, so that the first command need not wait for it. It never throws. */
  warmUp(): void;
  /**
   * Runs a program, and returns when it exits, with all that it started ended. Several may run at
   * once. Throws `DeniedError` for a language that the backend cannot run, and the signal's reason once it aborts.
   */
  exec(program: Program, options: ExecOptions): Promise<Exit>;
  /**
   * Installs packages where later commands find them. This step has the host's network, but no workspace, and takes
   * neither `env` nor `egress` from the options.
   */
  install(packages: Packages, options: ExecOptions): Promise<Exit>;
  /**
   * Sets the restrictions of one `owner`, such as "undo", in place of those that it set before. Those of all owners
   * apply, from the next command on. A command that is running keeps what it started with. Setting the same list again
   * costs nothing, and a changed one costs a new runner.
   */
  restrict(owner: string, restrictions: Restriction[]): void;
  /** Changes the policy's `git`, from the next command on. */
  allowGit(allowed: boolean): void;
  /** Says that a person has approved of a new file that commands may not make, so that it is not set aside. */
  acceptFile(path: string): void;
  /** Whether a background command is running, which may change the workspace at any moment. */
  hasBackgroundCommand(): boolean;
  /** Ends each background command that started without one of these restrictions, whose reason it then throws. */
  stopUnrestricted(restrictions: Restriction[]): Promise<void>;
  /** Says what the sandbox refused and what would allow it, if a failed command's stderr shows a refusal. */
  explain(stderr: string): Promise<string | undefined>;
  /** Ends the commands that still run. */
  close(): Promise<void>;
}
