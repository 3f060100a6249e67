/** What config.yaml may hold, with the defaults. The AGENTCORE_* variables are derived from this schema. */

import * as z from "zod";
import { USER_ROLES } from "../protocol/user.ts";
import { Count, Host, HttpUrl, Seconds, Text, Usd, VariableName, Word } from "./fields.ts";
import { McpServer } from "./mcp_servers.ts";
import { Webhooks } from "./webhooks.ts";

export type Role = "cheap" | "worker" | "auditor";

const Spec = Text.regex(/^(ollama|anthropic|openai)\/\S+$/, "must be ollama/NAME, anthropic/ID or openai/ID");

/** USD per million tokens. */
const Price = z.object({ input: Usd, output: Usd, cache_read: Usd.optional(), cache_write: Usd.optional() });
export type Price = z.infer<typeof Price>;

const ModelChoice = z.preprocess(
  (value) => typeof value === "string" ? { model: value } : value,
  z.object({
    model: Spec,
    base_url: HttpUrl.optional(),
    local: z.boolean().optional(),
    price: Price.optional(),
    context_window: Count.optional(),
    max_tokens: Count.optional(),
    temperature: z.number().min(0).max(2).optional(),
    /** Whether its server can give it tools. */
    tools: z.boolean().optional(),
    /** Whether it takes pictures. */
    sees: z.boolean().optional(),
    /** How much it thinks before it answers. */
    reasoning: z.enum(["off", "low", "medium", "high"]).optional(),
    /** Whether it gets the aids of a model under two billion parameters. */
    tiny: z.boolean().optional(),
    /** USD for an image that it makes, or a minute that it transcribes. */
    unit_price: Usd.optional(),
  }),
);
export type ModelChoice = z.infer<typeof ModelChoice>;

const SandboxSettings = z.object({
  backend: z.enum(["auto", "bubblewrap", "seatbelt", "docker", "deno"]).default("auto"),
  /** Paths that commands may read. They are absolute once the settings are loaded. */
  read_paths: z.array(Text).default([]),
  /** Names of the host's variables that commands may see. */
  passthrough_env: z.array(VariableName).default([]),
  /** When set, generated code may import only these modules. */
  allowed_imports: z.array(Text).optional(),
  memory_mb: Count.default(2048),
  cpus: z.number().positive().default(2),
  processes: Count.default(512),
  /** A ready Docker image to use instead of building ours. */
  image: Text.optional(),
  /** The image that our Dockerfile builds on. */
  base_image: Text.optional(),
  /** A Docker runtime, such as runsc (gVisor) or kata. */
  runtime: Text.optional(),
});
export type SandboxSettings = z.infer<typeof SandboxSettings>;
export type Backend = Exclude<SandboxSettings["backend"], "auto">;

const FileName = Text.overwrite((name) => name.replace(/\/$/, ""))
  .regex(/^[^/*]+$/, "must be a file's or folder's name, not a path or a pattern");

const SnapshotSettings = z.object({
  enabled: z.boolean().default(true),
  /** Without these caps, the free disk space is the limit. */
  max_file_mb: z.number().positive().optional(),
  max_total_mb: z.number().positive().optional(),
  keep_days: z.number().positive().optional(),
  /** Files and folders to leave out, at any depth. */
  exclude: z.array(FileName).default([]),
});
export type SnapshotSettings = z.infer<typeof SnapshotSettings>;

const User = z.object({
  id: Word,
  name: Text.optional(),
  role: z.enum(USER_ROLES).default("user"),
  platforms: z.record(z.string(), z.string()).default({}),
  budget: z.object({ per_run: Usd, per_day: Usd, per_month: Usd }).partial().optional(),
  runs_per_hour: Count.optional(),
});

/** A member of a swarm, or a sub-agent. */
const Profile = z.object({ role: Text, tools: z.array(Text).optional(), model: Spec.optional() });
export type Profile = z.infer<typeof Profile>;

export const Config = z.object({
  models: z.object({
    cheap: ModelChoice,
    worker: ModelChoice,
    auditor: ModelChoice,
    vision: ModelChoice,
    embed: ModelChoice,
    transcribe: ModelChoice,
    image: ModelChoice,
  }).partial().default({}),
  local_only: z.boolean().default(false),
  budget: z.object({ per_run: Usd.default(2), per_day: Usd.default(10), per_month: Usd.default(100) }).prefault({}),
  sandbox: SandboxSettings.prefault({}),
  snapshots: SnapshotSettings.prefault({}),
  search: z.object({ provider: z.enum(["searxng", "brave"]), url: HttpUrl }).partial().optional(),
  mode: z.enum(["auto", "direct", "deep"]).default("auto"),
  /** A standing --allow-host. */
  allow_hosts: z.array(Host).default([]),
  workspace: Text.optional(),
  node_timeout: Seconds.default(600),
  /** How many nodes run at once. */
  parallel: Count.default(8),
  /** The next three bound the loop inside one prompt node. They and the fourth default to what suits the model. */
  max_steps: Count.optional(),
  max_tool_calls: Count.optional(),
  max_model_calls: Count.optional(),
  /** How much of a tool's output a model sees. */
  max_tool_output_chars: Count.optional(),
  /** The next two default to what the model's window allows. */
  max_message_chars: Count.optional(),
  max_turns: Count.optional(),
  trim_strategy: z.enum(["drop_oldest"]).optional(),
  /** How many lines of a tool's output a model sees. */
  summary_lines: Count.optional(),
  /** Whether a model is given a file with the output that it does not see. */
  keep_raw_tool_output: z.boolean().default(true),
  /** The next two default to what suits the model. */
  self_consistency: Count.optional(),
  tool_vote_enabled: z.boolean().optional(),
  /** The lead that wins a vote. */
  tool_vote_k: Count.default(2),
  /** The most usable replies in a vote, and the most calls made to get them. */
  tool_vote_max_samples: Count.default(7),
  tool_vote_max_model_calls: Count.default(7),
  strict_json_mode: z.boolean().default(false),
  code_check: z.boolean().default(false),
  code_check_max_iters: Count.default(2),
  allow_tool_creation: z.boolean().default(false),
  /** How much from memory is put into a task's context automatically. */
  memory_tokens: z.int().min(0).default(400),
  max_delegation_depth: z.int().min(0).default(2),
  /** These are added to the built-in ones. */
  profiles: z.record(Word, Profile).default({}),
  mcp_servers: z.record(z.string(), McpServer).default({}),
  users: z.array(User).default([]),
  /** `concurrency` is how many runs it works on at once. */
  daemon: z.object({ port: z.int().min(0).max(65_535).default(7411), concurrency: Count.default(2) }).prefault({}),
  webhooks: Webhooks.optional(),
});
export type Config = z.infer<typeof Config>;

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

export type SearchSettings = { provider: "searxng"; url: string } | { provider: "brave"; apiKey: string; url?: string };

/** The settings as the rest of the program sees them: files and environment merged, defaults filled in. */
export interface Settings extends Omit<Config, "search"> {
  /** AGENTCORE_HOME, absolute. */
  home: string;
  /** The process's environment over the home folder's .env. */
  env: Record<string, string>;
  providers: Providers;
  search?: SearchSettings;
}

/** The settings of someone who has set nothing. */
export function defaultSettings(home: string): Settings {
  const { search: _, ...config } = Config.parse({});
  const providers = { anthropic: {}, ollama: {}, openai: { extraHeaders: {}, disableToolChoice: false } };
  return { ...config, home, env: {}, providers };
}
