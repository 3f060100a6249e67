import { Option } from "commander";
import { InputError } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import {
  addMemory,
  type Filter,
  forgetAllMemories,
  forgetMemories,
  listMemories,
  type Remembered,
  searchMemories,
} from "../../service/memory.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { positiveInteger } from "../flags.ts";
import { toned } from "../output.ts";
import type { Terminal } from "../terminal.ts";

type MemoryFlags = Filter & { json?: boolean; limit?: number; all?: boolean; replaces?: string; localOnly?: boolean };

const NO_MATCH = "No memory matches.";

export default function define(command: CliCommand): void {
  const filtered = (subcommand: CliCommand): CliCommand =>
    subcommand.jsonFlag().option("--project <name>", "only this project's")
      .choiceFlag("--kind <kind>", "only this kind", ["fact", "lesson", "summary"]);

  command.subcommand("add", "remember a fact", '"Our fiscal year ends on 31 March"').handle(add).jsonFlag()
    .argument("<text...>")
    .addOption(new Option("--project <name>", "for this project alone (default: everywhere)").conflicts("replaces"))
    .option("--replaces <id>", "correct this memory")
    .option("--local-only", "show it only to local-only runs");
  filtered(command.subcommand("search", "find memories by words and meaning", '"when do the accounts close"'))
    .handle(search).argument("<query...>").option("--limit <n>", "how many (default: 5)", positiveInteger);
  filtered(command.subcommand("list", "list the newest memories", "--kind lesson", { isDefault: true }))
    .handle(list).option("--limit <n>", "how many (default: 20)", positiveInteger);
  filtered(command.subcommand("forget", "delete memories", "--all --kind summary"))
    .handle(forget).argument("[id...]").option("--all", "all of them");
}

async function add({ args, flags, result, service }: CliInvocation<MemoryFlags>): Promise<void> {
  const memory = addMemory(await service(), args.join(" "), flags);
  result(memory, `Remembered as ${memory.id}${flags.replaces ? `, in place of ${flags.replaces}` : ""}.`);
}

async function search({ terminal, args, flags, service }: CliInvocation<MemoryFlags>): Promise<void> {
  const found = await searchMemories(await service(), args.join(" "), {
    ...flags,
    limit: flags.limit ?? 5,
    signal: new AbortController().signal,
    onNotice: (text) => terminal.err.line(toned("quiet", text)),
  });
  print(terminal, found, flags, NO_MATCH);
}

async function list({ terminal, flags, service }: CliInvocation<MemoryFlags>): Promise<void> {
  const found = listMemories(await service(), { ...flags, limit: flags.limit ?? (flags.json ? 1000 : 20) });
  const none = flags.kind || flags.project ? NO_MATCH : 'Nothing is remembered. Try: agentcore memory add "fact"';
  print(terminal, found, flags, none);
}

async function forget({ args, flags, result, service }: CliInvocation<MemoryFlags>): Promise<void> {
  if (args.length > 0 ? flags.all || flags.project || flags.kind : !flags.all) {
    throw new InputError(
      "Give either the ids that `agentcore memory list` shows, or --all with any --project or --kind.",
    );
  }
  const forgotten = flags.all ? forgetAllMemories(await service(), flags) : forgetMemories(await service(), args);
  result({ forgotten }, `Forgot ${count(forgotten, "item")}.`);
}

function print({ out, err }: Terminal, memories: Remembered[], { json }: MemoryFlags, none: string): void {
  if (json) return out.json(memories);
  if (memories.length === 0) return err.line(none);
  for (const { id, kind, text, scope, shown_to, source, created_at, undone } of memories) {
    const from = source === "user" ? "from you" : `from ${undone ? "undone " : ""}run ${source}`;
    const about = [kind, created_at.slice(0, 10), from, scope, ...shown_to === "any model" ? [] : [`for ${shown_to}`]];
    out.line(toned("heading", id), "  ", toned("quiet", about.join(", ")));
    out.line(`  ${oneLine(text, 1200)}`);
  }
}
