import type { Settings } from "./settings.ts";

/** The settings of someone who has set nothing. */
export function defaultSettings(home: string): Settings {
  return {
    home,
    env: {},
    providers: { anthropic: {}, ollama: {}, openai: { extraHeaders: {}, disableToolChoice: false } },
    models: {},
    local_only: false,
    budget: { per_run: 2, per_day: 10, per_month: 100 },
    sandbox: { backend: "auto", read_paths: [], passthrough_env: [], memory_mb: 2048, cpus: 2, processes: 512 },
    snapshots: { enabled: true, max_file_mb: 100, max_total_mb: 2000, keep_days: 30, exclude: [] },
    users: [],
    mcp_servers: {},
    daemon: { port: 7411, concurrency: 2 },
    mode: "auto",
    node_timeout: 600,
    parallel: 8,
    max_steps: 25,
    max_tool_calls: 50,
    max_model_calls: 20,
    max_tool_output_chars: 4000,
    keep_raw_tool_output: true,
    tool_vote_k: 2,
    tool_vote_max_samples: 7,
    tool_vote_max_model_calls: 7,
    strict_json_mode: false,
    code_check: false,
    code_check_max_iters: 2,
    allow_tool_creation: false,
    memory_tokens: 400,
    max_delegation_depth: 2,
    profiles: {},
  };
}
