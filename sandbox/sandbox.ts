import type { Backend, SandboxSettings } from "../src/config/settings.ts";
import type { Egress } from "./egress/egress.ts";
import type { Rule } from "./rules.ts";

/** What one run's commands may touch. Paths are absolute, and the same inside as outside unless said otherwise. */
export interface Policy {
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
  /** Whether .git may be written too. Its hooks and config never may. */
  git: boolean;
  /** agentcore's own data. It stays hidden even when it lies inside the workspace. */
  home: string;
  /** A folder of this run's, under `home`, where the sandbox keeps its private home, temporary files and packages. */
  scratch: string;
  /** A folder of this run's, under `home`, that commands may read. Files appear in it while the sandbox is open. */
  inputs: string;
  /** The project's virtual environment. It comes first on PATH. */
  venv?: string;
  /** The host's environment. Commands see only what `settings.passthrough_env` names. */
  hostEnv: Record<string, string>;
  settings: SandboxSettings;
  /** Told about slow preparations, such as building an image. */
  onProgress?: (line: string) => void;
}

export type Program =
  | { language: "shell"; code: string }
  /** `files` are temporary, by relative name, and the code can import them. */
  | { language: "typescript" | "python"; code: string; files?: Record<string, string> };

export interface ExecOptions {
  timeoutMs: number;
  signal: AbortSignal;
  /** Variables for this command alone, such as a project's secrets. */
  env?: Record<string, string>;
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
  /** For packages that are kept: it slows the install, and speeds every later start of Python. */
  precompile?: boolean;
}

export interface Sandbox {
  backend: Backend;
  languages: Program["language"][];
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
  /** If a failed command's stderr shows the sandbox at work: what it refused, and what would allow it. */
  explain(stderr: string): Promise<string | undefined>;
  /** Ends the commands that still run. */
  close(): Promise<void>;
}
