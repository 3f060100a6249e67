/** What config.yaml may hold. The AGENTCORE_* variables are derived from it. */

import * as z from "zod";
import { USER_ROLES } from "../protocol/user.ts";
import { Count, HttpUrl, Seconds, Text, Usd, VariableName } from "./fields.ts";
import { McpServer } from "./mcp_servers.ts";
import { Webhooks } from "./webhooks.ts";

const Spec = Text.regex(/^(ollama|anthropic|openai)\/\S+$/, "must be ollama/NAME, anthropic/ID or openai/ID");

const Model = z.preprocess(
  (value) => typeof value === "string" ? { model: value } : value,
  z.object({
    model: Spec,
    base_url: HttpUrl.optional(),
    local: z.boolean().optional(),
    price: z.object({ input: Usd, output: Usd, cache_read: Usd.optional(), cache_write: Usd.optional() }).optional(),
    context_window: Count.optional(),
    max_tokens: Count.optional(),
    temperature: z.number().min(0).max(2).optional(),
    tools: z.boolean().optional(),
    tiny: z.boolean().optional(),
    unit_price: Usd.optional(),
  }),
);

const Sandbox = z.object({
  backend: z.enum(["auto", "bubblewrap", "seatbelt", "docker", "deno"]),
  read_paths: z.array(Text),
  passthrough_env: z.array(VariableName),
  allowed_imports: z.array(Text),
  memory_mb: Count,
  cpus: z.number().positive(),
  processes: Count,
  image: Text,
  base_image: Text,
  runtime: Text,
});

const Snapshots = z.object({
  enabled: z.boolean(),
  max_file_mb: z.number().positive(),
  max_total_mb: z.number().positive(),
  keep_days: z.number().positive(),
  exclude: z.array(
    Text.overwrite((name) => name.replace(/\/$/, "")).regex(
      /^[^/*]+$/,
      "must be a file's or folder's name, not a path or a pattern",
    ),
  ),
});

const Budget = z.object({ per_run: Usd, per_day: Usd, per_month: Usd }).partial();

export const UserId = Text.regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be one word of letters, digits, _, . and -");

const User = z.object({
  id: UserId,
  name: Text.optional(),
  role: z.enum(USER_ROLES).default("user"),
  platforms: z.record(z.string(), z.string()).default({}),
  budget: Budget.optional(),
  runs_per_hour: Count.optional(),
});

const Profile = z.object({ role: Text, tools: z.array(Text).optional(), model: Spec.optional() });

export const Config = z.object({
  models: z.object({
    cheap: Model,
    worker: Model,
    auditor: Model,
    vision: Model,
    embed: Model,
    transcribe: Model,
    image: Model,
  }).partial(),
  local_only: z.boolean(),
  budget: Budget,
  sandbox: Sandbox.partial(),
  snapshots: Snapshots.partial(),
  search: z.object({ provider: z.enum(["searxng", "brave"]), url: HttpUrl }).partial(),
  mode: z.enum(["auto", "direct", "deep"]),
  workspace: Text,
  node_timeout: Seconds,
  parallel: Count,
  max_steps: Count,
  max_tool_calls: Count,
  max_model_calls: Count,
  max_tool_output_chars: Count,
  max_message_chars: Count,
  max_turns: Count,
  trim_strategy: z.enum(["drop_oldest"]),
  summary_lines: Count,
  keep_raw_tool_output: z.boolean(),
  self_consistency: Count,
  tool_vote_enabled: z.boolean(),
  tool_vote_k: Count,
  tool_vote_max_samples: Count,
  tool_vote_max_model_calls: Count,
  strict_json_mode: z.boolean(),
  code_check: z.boolean(),
  code_check_max_iters: Count,
  allow_tool_creation: z.boolean(),
  memory_tokens: z.int().min(0),
  max_delegation_depth: z.int().min(0),
  profiles: z.record(UserId, Profile),
  mcp_servers: z.record(z.string(), McpServer),
  users: z.array(User),
  daemon: z.object({ port: z.int().min(0).max(65_535), concurrency: Count }).partial(),
  webhooks: Webhooks,
}).partial();
export type Config = z.infer<typeof Config>;
