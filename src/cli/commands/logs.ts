import { timeOfDay } from "../../base/time.ts";
import { describeCall, describePlan } from "../../protocol/describe_card.ts";
import { describeEntry } from "../../protocol/describe_entry.ts";
import type { Entry } from "../../protocol/events.ts";
import { applyEntry, foldRun, type RunView } from "../../protocol/run_view.ts";
import { followRun, readEntries, resolveRun } from "../../service/history.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { toned } from "../output.ts";

export default function define(command: CliCommand): void {
  command.examples("logs last --follow").handle(logs).runArgument().jsonFlag()
    .option("-f, --follow", "go on until the run stops; with --json, print one event a line")
    .option("--full", "print whole arguments, outputs and replies");
}

async function logs(
  invocation: CliInvocation<{ json?: boolean; follow?: boolean; full?: boolean }>,
): Promise<void> {
  const { terminal: { out }, args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  if (flags.json && !flags.follow) return out.json(await readEntries(service, id));

  let view: RunView | undefined;
  for await (const entry of flags.follow ? followRun(service, id) : await readEntries(service, id)) {
    if (flags.json) {
      out.json(entry, { compact: true });
      continue;
    }
    if (view) applyEntry(view, entry);
    view ??= foldRun([entry]);
    const time = toned("quiet", `${timeOfDay(entry.at)} `);
    const line = describeEntry(entry, view);
    if (line) out.line(time, line);
    const details = entry.type === "plan.made" ? describePlan(view) : flags.full ? wholeText(entry) : [];
    out.lines(
      details.flatMap((text) => text?.trimEnd() ? text.trimEnd().split("\n") : []).map((text) => `           ${text}`),
    );
  }
}

function wholeText(entry: Entry): (string | undefined)[] {
  switch (entry.type) {
    case "prompt.filled":
    case "agent.spoke":
      return [entry.text];
    case "model.finished":
      return [entry.reply?.text, entry.error];
    case "tool.started":
      return describeCall(entry);
    case "tool.finished":
      return [entry.output, entry.stderr, entry.error, ...entry.notes ?? []];
    case "audit.finished":
      return entry.findings;
    default:
      return [];
  }
}
