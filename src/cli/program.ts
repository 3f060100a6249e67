/** The commands and their flags. Each command's code is loaded only when it runs. */
import { type Command, Option } from "commander";
import { addCommandFlags, addDrivingFlags, addJsonFlag, addRunFlags, jsonObject, positiveInteger } from "./flags.ts";
import type { Invocation } from "./invocation.ts";
import { VERSION } from "./version.ts";

/** A command's module. It says itself what its flags hold, and returns the exit status. */
export type Loader = () => Promise<{ default(invocation: Invocation<never>): Promise<number | void> | number | void }>;

const RUN = ["<run>", "an id, a unique prefix of one, or `last`"] as const;

export function buildProgram(root: Command, invoke: (load: Loader, command: Command) => Promise<void>): Command {
  function add(name: string, description: string, example: string, load: Loader): Command {
    const command = root.command(name).description(description).addHelpText(
      "after",
      `\nExample:\n  agentcore ${example}`,
    );
    return command.action(() => invoke(load, command));
  }

  root.name("agentcore").version(VERSION).description(
    "A local-first agent that you can leave alone with your files and your wallet.",
  );

  root.helpCommand(false).configureHelp({ subcommandTerm: (command) => command.name() });

  root.commandsGroup("Do:");
  const run = add(
    "run",
    "do a task",
    'run "total the amounts in sales.csv by region and write totals.csv"',
    () => import("./commands/run.ts"),
  )
    .argument("[task...]", "what to do, or - to read that from standard input")
    .optionsGroup("What:")
    .option("--plan <file>", "run this plan (YAML or JSON; - reads standard input)");
  addRunFlags(addCommandFlags(run));
  addRunFlags(
    add("chat", "do tasks one after another, as a conversation", "chat --continue", () => import("./commands/chat.ts"))
      .option("-c, --continue [id]", "go on with the latest chat, or with this one"),
  );

  root.commandsGroup("Look:");
  add("dashboard", "watch and steer all runs (the default)", "dashboard", () => import("./commands/dashboard.ts"));
  addJsonFlag(add("runs", "list runs, newest first", "runs --limit 5", () => import("./commands/runs.ts")))
    .option("-n, --limit <n>", "how many (default: 20, or 1000 with --json)", positiveInteger)
    .option("--search <text>", "only those whose task or id has this text");
  addJsonFlag(add("show", "show a run", "show last --plan", () => import("./commands/show.ts")))
    .argument(...RUN)
    .option("--plan", "print its plan, in the form that `run --plan` reads");
  addJsonFlag(add("logs", "print what happened in a run", "logs last --follow", () => import("./commands/logs.ts")))
    .argument(...RUN)
    .option("-f, --follow", "go on until the run stops; with --json, print one event a line")
    .option("--full", "print whole arguments, outputs and replies");
  addJsonFlag(add("diff", "show how a run changed files", "diff last", () => import("./commands/diff.ts"))).argument(
    ...RUN,
  );
  addJsonFlag(add("cost", "show spending", "cost --since 7d --by model", () => import("./commands/cost.ts")))
    .option("--since <when>", "a date, today, yesterday, week, month, or an age such as 12h or 7d")
    .addOption(
      new Option("--by <group>", "what a row stands for").choices(["day", "model", "project", "stage", "run"]).default(
        "day",
      ),
    )
    .addOption(new Option("--csv", "print CSV").conflicts("json"));

  root.commandsGroup("Steer:");
  const approve = add(
    "approve",
    "answer what a run waits for, and go on",
    `approve last --args '{"path": "old.txt"}'`,
    () => import("./commands/approve.ts"),
  )
    .argument(...RUN)
    .argument("[node]", "the node to answer, if several wait")
    .addOption(new Option("--skip", "refuse").conflicts(["args", "always", "done"]))
    .option("--args <json>", "approve with these arguments changed", jsonObject)
    .option("--always", "let direct tasks write in this folder from now on")
    .addOption(new Option("--done", "say that a call of unknown outcome did its work").conflicts(["args", "always"]))
    .option("--project <name>", "choose among the projects that fit the task");
  addDrivingFlags(approve);
  addJsonFlag(add("cancel", "stop a run; it can be resumed", "cancel last", () => import("./commands/cancel.ts")))
    .argument(...RUN);
  addDrivingFlags(
    add("resume", "go on with a stopped run", "resume last --budget 5", () => import("./commands/resume.ts")).argument(
      ...RUN,
    ),
  );
  const rewind = add(
    "rewind",
    "fork a run and do it again from a node",
    'rewind last summary --prompt "Be brief: {{total}}"',
    () => import("./commands/rewind.ts"),
  )
    .argument(...RUN)
    .argument("<node>", "the node to go back to")
    .option("--args <json>", "change these of its arguments", jsonObject)
    .option("--tool <name>", "call this tool instead")
    .option("--prompt <text>", "use this prompt instead")
    .option("--force", "overwrite files that were changed since");
  addDrivingFlags(rewind);
  addJsonFlag(
    add(
      "undo",
      "take back a run's file changes; again, bring them back",
      "undo last",
      () => import("./commands/undo.ts"),
    ),
  )
    .argument(...RUN)
    .option("--force", "overwrite files that were changed since")
    .addOption(new Option("-y, --yes", "accepted for scripts; undo never asks").hideHelp());
  addJsonFlag(
    add(
      "replay",
      "run a recording again, with no model call or side effect",
      "replay trace.jsonl",
      () => import("./commands/replay.ts"),
    ),
  )
    .argument("<run>", "a run, or a file from `export`");
  add(
    "export",
    "write a run as a redacted trace, for replay elsewhere",
    "export last trace.jsonl",
    () => import("./commands/export.ts"),
  )
    .argument(...RUN)
    .argument("[file]", "where to write it (default: standard output)");

  root.commandsGroup("Set up:");
  addJsonFlag(
    add("projects", "list the projects of projects.yaml", "projects", () => import("./commands/projects.ts")),
  );
  addJsonFlag(add("tools", "list the tools", "tools --json", () => import("./commands/tools.ts")));
  addJsonFlag(
    add(
      "trust",
      'list the folders that were allowed "always here"',
      "trust --remove .",
      () => import("./commands/trust.ts"),
    ),
  )
    .option("--remove <dir>", "ask again in this folder");
  addJsonFlag(add("doctor", "check the settings, models and sandbox", "doctor", () => import("./commands/doctor.ts")));
  addJsonFlag(
    add("init", "write starter settings, and offer to get a model", "init", () => import("./commands/init.ts")),
  )
    .option("-y, --yes", "pull a model without asking, if Ollama has none");
  return root;
}
