/** Starter files for `agentcore init`. Notes start with "##", and each line that starts with "# " can be uncommented. */

import example from "../../projects.yaml.example" with { type: "text" };

export const CONFIG_TEMPLATE = `## Every key is optional. To set one, remove the "# " before it and before its section.

## Left out, the models are chosen from what Ollama has and the keys in .env.
# models:
#   cheap: ollama/qwen3.5:4b
#   worker: anthropic/claude-sonnet-5-6
#   auditor: anthropic/claude-opus-5-6
# local_only: false # true never uses a hosted model

## Hard caps, in USD.
# budget:
#   per_run: 2
#   per_day: 10
#   per_month: 100

# sandbox:
#   backend: auto # or bubblewrap, seatbelt, docker, deno
#   read_paths: [] # folders outside the workspace that commands may read
#   passthrough_env: [] # variables that commands may see

## What undo can restore.
# snapshots:
#   exclude: [] # names of files and folders to leave out

# mode: auto # or direct, deep
# node_timeout: 600 # seconds
# parallel: 8 # nodes at once
`;

export const ENV_TEMPLATE = `## Keys and addresses. The environment beats this file, and an empty value counts as unset.

# ANTHROPIC_API_KEY=
# OLLAMA_HOST=127.0.0.1:11434

## OpenAI, or any server that speaks its protocol.
# OPENAI_API_KEY=
# OPENAI_BASE_URL=
# OPENAI_MODEL=

## Web search.
# BRAVE_API_KEY=

## The daemon's Telegram bot, from @BotFather.
# TELEGRAM_BOT_TOKEN=
`;

export const PROJECTS_TEMPLATE = example.replace(/^.*\n/, "").replace(/^(?=.)/gm, "# ")
  .replace(/^/, '## To register a project, remove each "# " and edit the lines. Only name and path are required.\n');
