/** What to do instead, for someone who types a command of another program, or a task with no command. */
import { shellWord } from "../base/text.ts";

const SETTINGS = "Settings are in config.yaml, which `agentcore init` writes.";
const MODELS = "`agentcore doctor` shows the models, and `agentcore run --model` chooses one.";
const TELEGRAM = "The daemon runs the bot, and `agentcore users pair` pairs you with it.";

const HINTS = new Map([
  ["version", "Use `agentcore --version`."],
  ["config", SETTINGS],
  ["settings", SETTINGS],
  ["model", MODELS],
  ["models", MODELS],
  ["status", "`agentcore runs` lists the runs, and `agentcore show last` shows one."],
  ["telegram", TELEGRAM],
  ["pair", TELEGRAM],
  ["login", "Keys go in the .env file, which `agentcore init` writes."],
]);

/** `words` begin with the unknown command. Undefined if it may just be misspelt. */
export function hintForUnknown([word = "", ...rest]: string[], commands: string[]): string | undefined {
  if (word === "help") return `Use \`agentcore ${commands.includes(rest[0] ?? "") ? `${rest[0]} ` : ""}--help\`.`;
  return /\s/.test(word) ? `To do it as a task: agentcore run ${shellWord(word)}` : HINTS.get(word);
}
