import { InvalidArgumentError } from "commander";
import { formatBytes } from "../../base/bytes.ts";
import { InputError } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import { dayOf, timeOfDay } from "../../base/time.ts";
import { bytesOf, planPrune, prune, type PrunePlan, readDuration } from "../../service/prune.ts";
import type { CliCommand, CliInvocation } from "../command.ts";

const SHOWN = 20;

interface PruneFlags {
  olderThan: number;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

export default function define(command: CliCommand): void {
  command.examples("prune --older-than 90d").handle(pruneHome)
    .requiredOption("--older-than <duration>", "what was last used longer ago than this, such as 90d or 1y", duration)
    .option("--dry-run", "only show what would be deleted").option("-y, --yes", "delete it without asking").jsonFlag();
}

export function duration(text: string): number {
  if (/\d ?m$/i.test(text)) throw new InvalidArgumentError('"m" could be minutes or months. Write "min" or "mo".');
  const inDays = text.replace(/^(\d+) ?(?:mo|months?)$/i, (_, months) => `${months * 30}d`)
    .replace(/^(\d+) ?(?:y|years?)$/i, (_, years) => `${years * 365}d`);
  const ms = readDuration(inDays);
  if (ms === undefined) {
    throw new InvalidArgumentError("It must be a duration of up to ten years, such as 12h, 90d, 6mo or 1y.");
  }
  return ms;
}

async function pruneHome(invocation: CliInvocation<PruneFlags>): Promise<void> {
  const { terminal, flags, result } = invocation;
  const service = await invocation.service();
  const plan = planPrune(service, service.clock.now() - flags.olderThan);
  (flags.json ? terminal.err : terminal.out).lines(describePlan(plan));
  if (flags.dryRun) return result({ ...jsonOf(plan), deleted: false, freed_bytes: 0 }, "Nothing was deleted.");
  if (!flags.yes && !(terminal.attended && await terminal.confirm("Delete these for good?"))) {
    throw new InputError("Nothing was deleted. To delete without being asked, add --yes.");
  }
  const done = await prune(service, plan);
  result(
    { ...jsonOf(done), deleted: true, freed_bytes: done.freedBytes },
    `Deleted ${count(done.old.length, "run")} and ${count(done.scratchFolders.length, "scratch folder")}, ` +
      `which freed ${formatBytes(done.freedBytes)}.`,
  );
}

function jsonOf({ beforeMs, old, scratchFolders }: PrunePlan): object {
  return { before: new Date(beforeMs).toISOString(), runs: old.map(({ id }) => id), scratch_folders: scratchFolders };
}

function describePlan({ beforeMs, old, kept, scratchFolders }: PrunePlan): string[] {
  const needed = kept.filter(({ updatedAt }) => updatedAt < beforeMs).length;
  return [
    `To delete, as last used before ${dayOf(beforeMs)} ${timeOfDay(beforeMs)}:`,
    `  ${count(old.length, "run")}, with their outputs and attachments. They can then not be shown, resumed or undone.`,
    ...listed(old, ({ id, updatedAt, task }) => `${id}  ${dayOf(updatedAt)}  ${oneLine(task ?? "", 60)}`),
    `  ${count(scratchFolders.length, "scratch folder")}, with all that is in them.`,
    ...listed(scratchFolders, (folder) => `${folder} (${formatBytes(bytesOf(folder))})`),
    "  The notices and snapshots from before then that nothing needs.",
    ...needed > 0 ? [`Kept, as still needed by a job, a later run or an answer: ${count(needed, "older run")}.`] : [],
  ];
}

function listed<T>(items: T[], describe: (item: T) => string): string[] {
  const more = items.length > SHOWN ? [`… and ${items.length - SHOWN} more, which --dry-run --json lists.`] : [];
  return [...items.slice(0, SHOWN).map(describe), ...more].map((line) => `    ${line}`);
}
