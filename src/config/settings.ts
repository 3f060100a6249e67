/** The settings as the rest of the program sees them: files and environment merged, defaults filled in. */

import type { User } from "../protocol/user.ts";
import type { McpServer } from "./mcp_servers.ts";
import type { Webhooks } from "./webhooks.ts";

export type Role = "cheap" | "worker" | "auditor";
/** Roles that only some tools need. */
export type SpecialRole = "vision" | "embed" | "transcribe" | "image";

/** USD per million tokens. */
export interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

export interface ModelChoice {
  /** `ollama/NAME`, `anthropic/ID` or `openai/ID`. */
  model: string;
  base_url?: string;
  local?: boolean;
  price?: Price;
  context_window?: number;
  max_tokens?: number;
  temperature?: number;
  /** Whether its server can give it tools. */
  tools?: boolean;
  /** Whether it gets the aids of a model under two billion parameters. */
  tiny?: boolean;
  /** USD for an image that it makes, or a minute that it transcribes. */
  unit_price?: number;
}

export interface Providers {
  anthropic: { apiKey?: string; baseUrl?: string };
  /** `host` is OLLAMA_HOST as the user wrote it. */
  ollama: { host?: string };
  openai: {
    apiKey?: string;
    baseUrl?: string;
    model?: string;
    timeoutSeconds?: number;
    extraHeaders: Record<string, string>;
    disableToolChoice: boolean;
    chatCompletionsPath?: string;
  };
}

export type Backend = "bubblewrap" | "seatbelt" | "docker" | "deno";

export interface SandboxSettings {
  backend: "auto" | Backend;
  /** Absolute paths that commands may read. */
  read_paths: string[];
  /** Names of the host's variables that commands may see. */
  passthrough_env: string[];
  /** When set, generated code may import only these modules. */
  allowed_imports?: string[];
  memory_mb: number;
  cpus: number;
  processes: number;
  /** A ready Docker image to use instead of building ours. */
  image?: string;
  /** The image that our Dockerfile builds on. */
  base_image?: string;
  /** A Docker runtime, such as runsc (gVisor) or kata. */
  runtime?: string;
}

export interface SnapshotSettings {
  enabled: boolean;
  max_file_mb: number;
  max_total_mb: number;
  keep_days: number;
  /** Names of files and folders to leave out, at any depth. */
  exclude: string[];
}

export type SearchSettings = { provider: "searxng"; url: string } | { provider: "brave"; apiKey: string; url?: string };

/** A member of a swarm, or a sub-agent. */
export interface Profile {
  role: string;
  tools?: string[];
  model?: string;
}

export interface Settings {
  /** AGENTCORE_HOME, absolute. */
  home: string;
  /** The process's environment over the home folder's .env. */
  env: Record<string, string>;
  providers: Providers;
  models: Partial<Record<Role | SpecialRole, ModelChoice>>;
  local_only: boolean;
  budget: { per_run: number; per_day: number; per_month: number };
  sandbox: SandboxSettings;
  snapshots: SnapshotSettings;
  search?: SearchSettings;
  users: User[];
  mcp_servers: Record<string, McpServer>;
  /** `concurrency` is how many runs it works on at once. */
  daemon: { port: number; concurrency: number };
  webhooks?: Webhooks;
  mode: "auto" | "direct" | "deep";
  workspace?: string;
  /** Seconds that one node may take. */
  node_timeout: number;
  /** How many nodes run at once. */
  parallel: number;
  /** The next three bound the loop inside one prompt node. */
  max_steps: number;
  max_tool_calls: number;
  max_model_calls: number;
  /** How much of a tool's output a model sees. */
  max_tool_output_chars: number;
  /** The next two default to what the model's window allows. */
  max_message_chars?: number;
  max_turns?: number;
  /** How many lines of a tool's output a model sees. */
  summary_lines?: number;
  /** Whether a model is given a file with the output that it does not see. */
  keep_raw_tool_output: boolean;
  /** The next two default to what suits the model. */
  self_consistency?: number;
  tool_vote_enabled?: boolean;
  /** The lead that wins a vote. */
  tool_vote_k: number;
  /** The most usable replies in a vote, and the most calls made to get them. */
  tool_vote_max_samples: number;
  tool_vote_max_model_calls: number;
  strict_json_mode: boolean;
  code_check: boolean;
  code_check_max_iters: number;
  allow_tool_creation: boolean;
  /** How much of what is remembered a task is told unasked. */
  memory_tokens: number;
  max_delegation_depth: number;
  /** Beside those that are built in. */
  profiles: Record<string, Profile>;
}

/** An entry of projects.yaml. A field that is left out sets no limit. */
export interface Project {
  name: string;
  /** Absolute. */
  path: string;
  description?: string;
  triggers: string[];
  commands: Record<string, string>;
  run_instructions?: string;
  requires_file: boolean;
  timeout?: number;
  /** Absolute. */
  venv?: string;
  network?: string[];
  secrets: string[];
  budget?: number;
  local_only: boolean;
}
