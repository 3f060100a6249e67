/** The flags of the commands that start or continue a run, and the request that they make. */
import { InvalidArgumentError, Option } from "commander";
import { resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import { JITLESS } from "../base/json.ts";
import { readText } from "../base/text_file.ts";
import { RunRequest } from "../protocol/request.ts";
import { parseHostPattern, readPlan } from "../service/runs.ts";
import type { CliCommand, CliInvocation, OutputFlags } from "./command.ts";
import { listed, parameter, positiveInteger, repeated, seconds, usd } from "./flags.ts";
import { readStandardInput } from "./piped_text.ts";

export type RunFlags = OutputFlags & { plan?: string; file?: string[]; param?: Record<string, string> };

/** The flags of every command that works on a run. */
export function addDrivingFlags(command: CliCommand): CliCommand {
  return command
    .optionsGroup("Approval:")
    .option("-y, --yes", "approve the plan with its public hosts, but no high-risk call")
    .option("--allow <tool>", "approve this tool's high-risk calls (repeatable)", listed)
    .option("--allow-host <host[:port]>", "allow this host, even a private one (repeatable)", hosts)
    .choiceFlag("--sandbox <backend>", "what confines code", ["auto", "bubblewrap", "seatbelt", "docker", "deno"])
    .optionsGroup("Output:")
    .option("--json", "print one JSON object at the end")
    .option("--events", "print each event as a line of JSON, as it happens")
    .option("--plain", "print plain lines on a terminal too")
    .optionsGroup("Limits:")
    .option("--budget <usd>", "the most that the run may cost in all", usd)
    .option("--timeout <seconds>", "the most time that the run may work", seconds)
    .option("--max-steps <n>", "turns of a node's loop", positiveInteger)
    .option("--max-tool-calls <n>", "tool calls in a node", positiveInteger)
    .option("--max-model-calls <n>", "model calls in a node", positiveInteger);
}

/** The flags that say how a new run is to be done. */
export function addRunFlags(command: CliCommand): CliCommand {
  command
    .optionsGroup("Where:")
    .option("--workspace <dir>", "the folder to work in (default: the current one)")
    .option("--project <name>", "work in this project of projects.yaml")
    .option("--file <path>", "attach a file (repeatable; in run, - is standard input)", repeated)
    .option("--read-only", "change nothing in the workspace")
    .optionsGroup("Models:")
    .option("--model <spec>", "do the work with ollama/NAME, anthropic/ID or openai/ID")
    .option("--audit-model <spec>", "audit with this model")
    .option("--base-url <url>", "the address of the model's server")
    .option("--local-only", "let no content reach a remote model")
    .option("--mock", "use a labelled stand-in for a model, to try the interface")
    .optionsGroup("Course:")
    .choiceFlag("--mode <mode>", "direct works at once; deep writes a plan first", ["auto", "direct", "deep"])
    .option("--swarm <profiles>", "have these profiles work on it, such as coder,tester,reviewer", listed)
    .choiceFlag("--strategy <kind>", "how a swarm works", ["sequential", "parallel"])
    .option("--allow-tool-creation", "let a model write tools for later runs")
    .option("--dry-run", "plan, and stop there")
    .addOption(new Option("--verify", "have a model audit even a plan of tool calls").conflicts("audit"))
    .option("--no-audit", "skip the checks and the auditor");
  return addDrivingFlags(command)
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
export function addCommandFlags(command: CliCommand): CliCommand {
  return command
    .optionsGroup("What:")
    .option("--plan <file>", "run this plan (YAML or JSON; - reads standard input)")
    .option("--command <name>", "run this command of the project")
    .option("--param <name=value>", "a parameter of the command (repeatable)", parameter);
}

export function hosts(text: string, earlier: string[] = []): string[] {
  if (listed(text).every((host) => parseHostPattern(host))) return listed(text, earlier);
  throw new InvalidArgumentError("It must be a host with no scheme or path, such as example.com or localhost:8080.");
}

/** `values` are the names that a plan's references may use beside those of nodes. */
export async function readRequest(invocation: CliInvocation<RunFlags>, values?: string[]): Promise<RunRequest> {
  const { args, flags: { plan: path } } = invocation;
  const typed = args.join(" ");
  const task = typed === "-" ? await readStandardInput("the task") : typed;
  const request = { ...requestOf(invocation), task: task.trim() || undefined };
  if (path === undefined) return request;
  const [text, name] = path === "-"
    ? [await readStandardInput("the plan"), "stdin"]
    : [readText(path, "the plan"), path];
  return { ...request, plan: await readPlan(await invocation.service(), text, name, values) };
}

/** The flags have the names of the request's fields, and the schema drops those that are only about output. */
export function requestOf({ terminal, flags }: CliInvocation<RunFlags>): RunRequest {
  const files = flags.file?.map((file) => resolve(terminal.cwd, file));
  if ("workspace" in flags && flags.workspace === "") throw new InputError("--workspace needs a folder.");
  return RunRequest.parse({ ...flags, plan: undefined, cwd: terminal.cwd, files, params: flags.param }, JITLESS);
}
