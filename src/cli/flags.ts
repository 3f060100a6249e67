/** Flags that several commands share, and the readers of their values. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseHostPattern } from "../../sandbox/egress/hosts.ts";
import { Args } from "../protocol/conversation.ts";

export interface OutputFlags {
  json?: boolean;
  events?: boolean;
  plain?: boolean;
}

const MAX_SECONDS = 2_000_000;

function numberWhere(valid: (value: number) => boolean, wanted: string): (text: string) => number {
  return (text) => {
    const value = /^\$?(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text) ? Number(text.replace("$", "")) : NaN;
    if (Number.isFinite(value) && valid(value)) return value;
    throw new InvalidArgumentError(`It must be ${wanted}.`);
  };
}

export const positiveInteger = numberWhere((value) => Number.isInteger(value) && value > 0, "a whole number above 0");
export const usd = numberWhere(() => true, "an amount in USD, such as 0.50");
export const seconds = numberWhere(
  (value) => value > 0 && value <= MAX_SECONDS,
  `a number of seconds, up to ${MAX_SECONDS}`,
);

export function jsonObject(text: string): Args {
  try {
    return Args.parse(JSON.parse(text));
  } catch {
    throw new InvalidArgumentError(`It must be a JSON object, such as '{"path": "notes.txt"}'.`);
  }
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function listed(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

export function hosts(text: string, earlier: string[] = []): string[] {
  if (listed(text).every((host) => parseHostPattern(host))) return listed(text, earlier);
  throw new InvalidArgumentError("It must be a host with no scheme or path, such as example.com or localhost:8080.");
}

export function parameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("It must be NAME=VALUE.");
  return { ...earlier, [name]: value };
}

export function addJsonFlag(command: Command): Command {
  return command.option("--json", "print JSON");
}

/** The flags of every command that makes a run go. */
export function addDrivingFlags(command: Command): Command {
  return command
    .optionsGroup("Consent:")
    .option("-y, --yes", "approve the plan with its public hosts, but no high-risk call")
    .option("--allow <tool>", "approve this tool's high-risk calls (repeatable)", listed)
    .option("--allow-host <host[:port]>", "allow this host, even a private one (repeatable)", hosts)
    .addOption(
      new Option("--sandbox <backend>", "what confines code").choices([
        "auto",
        "bubblewrap",
        "seatbelt",
        "docker",
        "deno",
      ]),
    )
    .optionsGroup("Output:")
    .option("--json", "print one JSON object at the end")
    .option("--events", "print each event as a line of JSON, as it happens")
    .option("--plain", "print plain lines on a terminal too")
    .optionsGroup("Limits:")
    .option("--budget <usd>", "the most that the run may cost in all", usd)
    .option("--timeout <seconds>", "the most time that the run may work", seconds);
}

/** The flags that say how a new run is to be done. */
export function addRunFlags(command: Command): Command {
  command
    .optionsGroup("Where:")
    .option("--workspace <dir>", "the folder to work in (default: the current one)")
    .option("--project <name>", "work in this project of projects.yaml")
    .option("--file <path>", "attach a file (repeatable)", repeated)
    .option("--read-only", "change nothing in the workspace")
    .optionsGroup("Models:")
    .option("--model <spec>", "do the work with ollama/NAME, anthropic/ID or openai/ID")
    .option("--audit-model <spec>", "audit with this model")
    .option("--base-url <url>", "the address of the model's server")
    .option("--local-only", "let no content reach a remote model")
    .option("--mock", "use a labelled stand-in for a model, to try the interface")
    .optionsGroup("Course:")
    .addOption(
      new Option("--mode <mode>", "direct works at once; deep writes a plan first").choices(["auto", "direct", "deep"]),
    )
    .option("--swarm <profiles>", "have these profiles work on it, such as coder,tester,reviewer", listed)
    .addOption(new Option("--strategy <kind>", "how a swarm works").choices(["sequential", "parallel"]))
    .option("--allow-tool-creation", "let a model write tools for later runs")
    .option("--dry-run", "plan, and stop there")
    .addOption(new Option("--verify", "have a model audit even a plan of tool calls").conflicts("audit"))
    .option("--no-audit", "skip the checks and the auditor");
  return addDrivingFlags(command)
    .option("--max-steps <n>", "turns of a node's loop", positiveInteger)
    .option("--max-tool-calls <n>", "tool calls in a node", positiveInteger)
    .option("--max-model-calls <n>", "model calls in a node", positiveInteger)
    .option("--max-turns <n>", "turns that a model still sees", positiveInteger)
    .option("--max-message-chars <n>", "characters of a conversation that a model still sees", positiveInteger)
    .option("--summary-lines <n>", "lines of a tool's output that a model sees", positiveInteger)
    .optionsGroup("Small models:")
    .option("--self-consistency <n>", "ask for the answer this often, and take the most common", positiveInteger)
    .option("--tool-vote", "ask for each call until one is ahead in a vote")
    .option("--strict-json", "the answer must be one JSON object")
    .option("--code-check", "try the code in the answer, on a copy of the workspace")
    .option("--code-check-max-iters <n>", "how often failing code is sent back", positiveInteger)
    .option("--no-aids", "turn off the aids that a model gets by default");
}

/** The flags that stand in for a task. */
export function addCommandFlags(command: Command): Command {
  return command
    .optionsGroup("What:")
    .option("--plan <file>", "run this plan (YAML or JSON; - reads standard input)")
    .option("--command <name>", "run this command of the project")
    .option("--param <name=value>", "a parameter of the command (repeatable)", parameter);
}
