import { InputError } from "../../protocol/errors.ts";
import { count, oneLine } from "../../protocol/text.ts";
import {
  addMemory,
  type Filter,
  forgetAllMemories,
  forgetMemories,
  listMemories,
  type Remembered,
  searchMemories,
} from "../../service/memory.ts";
import type { Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import type { Terminal } from "../terminal.ts";

type Flags = Filter & { json?: boolean; limit?: number; all?: boolean; replaces?: string; localOnly?: boolean };

const NO_MATCH = "No memory matches.";

export async function add({ terminal: { out }, args, flags, service }: Invocation<Flags>): Promise<void> {
  const memory = addMemory(await service(), args.join(" "), flags);
  if (flags.json) return out.json(memory);
  out.line(`Remembered as ${memory.id}${flags.replaces ? `, in place of ${flags.replaces}` : ""}.`);
}

export async function search({ terminal, args, flags, service }: Invocation<Flags>): Promise<void> {
  const found = await searchMemories(await service(), args.join(" "), {
    ...flags,
    limit: flags.limit ?? 5,
    signal: new AbortController().signal,
    onNotice: (text) => terminal.err.line(toned("quiet", text)),
  });
  print(terminal, found, flags, NO_MATCH);
}

export async function list({ terminal, flags, service }: Invocation<Flags>): Promise<void> {
  const found = listMemories(await service(), { ...flags, limit: flags.limit ?? (flags.json ? 1000 : 20) });
  const none = flags.kind || flags.project ? NO_MATCH : 'Nothing is remembered. Try: agentcore memory add "fact"';
  print(terminal, found, flags, none);
}

export async function forget({ terminal: { out }, args, flags, service }: Invocation<Flags>): Promise<void> {
  if (args.length > 0 ? flags.all || flags.project || flags.kind : !flags.all) {
    throw new InputError(
      "Give either the ids that `agentcore memory list` shows, or --all with any --project or --kind.",
    );
  }
  const forgotten = flags.all ? forgetAllMemories(await service(), flags) : forgetMemories(await service(), args);
  if (flags.json) return out.json({ forgotten });
  out.line(`Forgot ${count(forgotten, "item")}.`);
}

function print({ out, err }: Terminal, memories: Remembered[], { json }: Flags, none: string): void {
  if (json) return out.json(memories);
  if (memories.length === 0) return err.line(none);
  for (const { id, kind, text, scope, shown_to, source, created_at, undone } of memories) {
    const from = source === "user" ? "from you" : `from ${undone ? "undone " : ""}run ${source}`;
    const about = [kind, created_at.slice(0, 10), from, scope, ...shown_to === "any model" ? [] : [`for ${shown_to}`]];
    out.line(toned("heading", id), "  ", toned("quiet", about.join(", ")));
    out.line(`  ${oneLine(text, 1200)}`);
  }
}
