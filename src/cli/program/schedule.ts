import { type Command, Option } from "commander";
import { addCommandFlags, addJsonFlag, addRunFlags, positiveInteger } from "../flags.ts";
import type { Add, Definition } from "./add.ts";

const WHEN = 'cron, "every 15m", a date and time, or a phrase such as "weekdays at 07:30"';

export function addScheduleCommands(add: Add, root: Command): void {
  const under = root.command("schedule").description("run tasks again and again, or later");
  const subcommand = (name: string, does: string, example: string, load: Definition["load"]): Command =>
    add({ name, does, example: `schedule ${name} ${example}`, load, under, isDefault: name === "list" });
  const approving = (
    name: keyof typeof import("../commands/schedule_add.ts"),
    does: string,
    example: string,
  ): Command => subcommand(name, does, example, async () => (await import("../commands/schedule_add.ts"))[name]);
  const other = (name: keyof typeof import("../commands/schedule.ts"), does: string, example: string): Command =>
    addJsonFlag(subcommand(name, does, example, async () => (await import("../commands/schedule.ts"))[name]));
  const onJob = (command: Command): Command => command.argument("<job>", "its name or id");
  const addZoneFlag = (command: Command): Command =>
    command.option("--tz <zone>", "a time zone such as Europe/Berlin (default: this machine's)");
  const addKeysFlag = (command: Command): Command =>
    command.option("--store-keys", "copy keys that only this shell has to agentcore's .env");

  const adding = approving("add", "plan a job, and add it once you approve", '"weekdays at 07:30" "run my scraper"')
    .argument("<when>", WHEN)
    .argument("[task...]", "what to do, or - to read that from standard input")
    .optionsGroup("Job:")
    .option("--name <name>", "what to call it (default: the task's first words)")
    .option("--catch-up <duration>", "how late a slot may still fire, or 0 (default: 4h)")
    .addOption(new Option("--notify <rule>", "when to tell you").choices(["always", "failure", "change"]));
  addRunFlags(addCommandFlags(addKeysFlag(addZoneFlag(adding))));

  addKeysFlag(addJsonFlag(onJob(approving("accept", "approve a job's new or repaired plan", "scraper"))))
    .option("-y, --yes", "approve it without asking");

  other("list", "list the jobs", "--json");
  other("history", "show what became of each slot", "scraper")
    .argument("[job]", "default: all of them")
    .option("-n, --limit <n>", "how many entries (default: 20, or 1000 with --json)", positiveInteger);
  onJob(other("pause", "stop a job from firing", "scraper"));
  onJob(other("resume", "let a paused job fire again", "scraper"));
  // Scripts pass --yes to whatever might ask, though these two have no use for it.
  const yes = (): Option => new Option("-y, --yes").hideHelp();
  onJob(other("remove", "remove a job and its history", "scraper")).addOption(yes());
  onJob(other("run", "fire a job now", "scraper")).addOption(yes())
    .option("--plain", "print plain lines on a terminal too");
  other("tick", "run what is due, wait for it, and exit", "--json");
  addZoneFlag(other("preview", "show the coming slots of a schedule", '"30 7 * * 1-5" --tz Europe/Berlin'))
    .argument("<when>", WHEN)
    .option("--from <iso>", "start after this time instead of now")
    .option("--count <n>", "how many (default: 5)", positiveInteger);
}
