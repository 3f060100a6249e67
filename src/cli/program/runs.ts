import { type Command, Option } from "commander";
import { addCommandFlags, addDrivingFlags, addJsonFlag, addRunFlags, jsonObject, positiveInteger } from "../flags.ts";
import type { Add } from "./add.ts";

function onRun(command: Command): Command {
  return command.argument("<run>", "an id, a unique prefix of one, or `last`");
}

export function addDoing(add: Add): void {
  const run = add({
    name: "run",
    does: "do a task",
    example: 'run "total the amounts in sales.csv by region and write totals.csv"',
    load: () => import("../commands/run.ts"),
  });
  run.argument("[task...]", "what to do, or - to read that from standard input");
  addRunFlags(addCommandFlags(run));

  const chat = add({
    name: "chat",
    does: "do tasks one after another, as a conversation",
    example: "chat --continue",
    load: () => import("../commands/chat.ts"),
  });
  addRunFlags(chat.option("-c, --continue [id]", "go on with the latest chat, or with this one"));
}

export function addLooking(add: Add): void {
  add({
    name: "dashboard",
    does: "watch and steer all runs (the default)",
    example: "dashboard",
    load: () => import("../commands/dashboard.ts"),
  });

  const runs = add({
    name: "runs",
    does: "list runs, newest first",
    example: "runs --limit 5",
    load: () => import("../commands/runs.ts"),
  });
  addJsonFlag(runs)
    .option("-n, --limit <n>", "how many (default: 20, or 1000 with --json)", positiveInteger)
    .option("--search <text>", "only those whose task or id has this text");

  const show = add({
    name: "show",
    does: "show a run",
    example: "show last --plan",
    load: () => import("../commands/show.ts"),
  });
  addJsonFlag(onRun(show)).option("--plan", "print its plan, in the form that `run --plan` reads");

  const logs = add({
    name: "logs",
    does: "print what happened in a run",
    example: "logs last --follow",
    load: () => import("../commands/logs.ts"),
  });
  addJsonFlag(onRun(logs))
    .option("-f, --follow", "go on until the run stops; with --json, print one event a line")
    .option("--full", "print whole arguments, outputs and replies");

  const diff = add({
    name: "diff",
    does: "show how a run changed files",
    example: "diff last",
    load: () => import("../commands/diff.ts"),
  });
  addJsonFlag(onRun(diff));

  const cost = add({
    name: "cost",
    does: "show spending",
    example: "cost --since 7d --by model",
    load: () => import("../commands/cost.ts"),
  });
  const groups = ["day", "model", "project", "stage", "run"];
  addJsonFlag(cost)
    .option("--since <when>", "a date, today, yesterday, week, month, or an age such as 12h or 7d")
    .addOption(new Option("--by <group>", "what a row stands for").choices(groups).default("day"))
    .addOption(new Option("--csv", "print CSV").conflicts("json"));
}

export function addSteering(add: Add): void {
  const approve = add({
    name: "approve",
    does: "answer what a run waits for, and go on",
    example: `approve last --args '{"path": "old.txt"}'`,
    load: () => import("../commands/approve.ts"),
  });
  onRun(approve).argument("[node]", "the node to answer, if several wait")
    .addOption(new Option("--skip", "refuse").conflicts(["args", "always", "done"]))
    .option("--args <json>", "approve with these arguments changed", jsonObject)
    .option("--always", "let direct tasks write in this folder from now on")
    .addOption(new Option("--done", "say that a call of unknown outcome did its work").conflicts(["args", "always"]))
    .option("--project <name>", "choose among the projects that fit the task");
  addDrivingFlags(approve);

  const cancel = add({
    name: "cancel",
    does: "stop a run; it can be resumed",
    example: "cancel last",
    load: () => import("../commands/cancel.ts"),
  });
  addJsonFlag(onRun(cancel));

  const resume = add({
    name: "resume",
    does: "go on with a stopped run",
    example: "resume last --budget 5",
    load: () => import("../commands/resume.ts"),
  });
  addDrivingFlags(onRun(resume));

  const rewind = add({
    name: "rewind",
    does: "fork a run and do it again from a node",
    example: 'rewind last summary --prompt "Be brief: {{total}}"',
    load: () => import("../commands/rewind.ts"),
  });
  onRun(rewind).argument("<node>", "the node to go back to")
    .option("--args <json>", "change these of its arguments", jsonObject)
    .option("--tool <name>", "call this tool instead")
    .option("--prompt <text>", "use this prompt instead")
    .option("--force", "overwrite files that were changed since");
  addDrivingFlags(rewind);

  const undo = add({
    name: "undo",
    does: "take back a run's file changes; again, bring them back",
    example: "undo last",
    load: () => import("../commands/undo.ts"),
  });
  addJsonFlag(onRun(undo))
    .option("--force", "overwrite files that were changed since")
    .addOption(new Option("-y, --yes", "accepted for scripts; undo never asks").hideHelp());

  const replay = add({
    name: "replay",
    does: "run a recording again, with no model call or side effect",
    example: "replay trace.jsonl",
    load: () => import("../commands/replay.ts"),
  });
  addJsonFlag(replay).argument("<run|file>", "a run, or a file from `export`");

  const exportRun = add({
    name: "export",
    does: "write a run as a redacted trace, for replay elsewhere",
    example: "export last trace.jsonl",
    load: () => import("../commands/export.ts"),
  });
  onRun(exportRun).argument("[file]", "where to write it (default: standard output)");
}
