/** The commands, in the order of the help. Each one's flags and work are in its file, which is loaded when it is named. */
import type { OutputConfiguration } from "commander";
import { VERSION } from "../base/version.ts";
import { CliCommand, type HandlerRunner } from "./command.ts";

export function buildProgram(runHandler: HandlerRunner, output: OutputConfiguration = {}): CliCommand {
  const root = new CliCommand(runHandler, "agentcore")
    .description("A local-first agent that you can leave alone with your files and your wallet.")
    .examples(
      "doctor",
      'run "total the amounts in sales.csv by region and write totals.csv"',
      "undo last",
      "schedule --help",
    )
    .version(VERSION).helpCommand(false).enablePositionalOptions().exitOverride().configureOutput(output)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("afterAll", ({ command }) => (command as CliCommand).examplesHelp())
    .hook("preSubcommand", (_, command) => (command as CliCommand).load());
  const add = root.lazyCommand.bind(root);

  root.commandsGroup("Do:");
  add("run", "do a task", () => import("./commands/run.ts"));
  add("chat", "do tasks one after another, as a conversation", () => import("./commands/chat.ts"));
  add("agent", "make a packaged agent, or run someone else's safely", () => import("./commands/agent.ts"));

  root.commandsGroup("Look:");
  add("dashboard", "watch and steer all runs (the default)", () => import("./commands/dashboard.ts"));
  add("runs", "list runs, newest first", () => import("./commands/runs.ts"));
  add("show", "show a run", () => import("./commands/show.ts"));
  add("logs", "print what happened in a run", () => import("./commands/logs.ts"));
  add("diff", "show how a run changed files", () => import("./commands/diff.ts"));
  add("cost", "show spending", () => import("./commands/cost.ts"));

  root.commandsGroup("Steer:");
  add("approve", "answer what a run waits for, and go on", () => import("./commands/approve.ts"));
  add("cancel", "stop a run; it can be resumed", () => import("./commands/cancel.ts"));
  add("resume", "go on with a stopped run", () => import("./commands/resume.ts"));
  add("rewind", "fork a run and do it again from a node", () => import("./commands/rewind.ts"));
  add("undo", "take back a run's file changes; again, bring them back", () => import("./commands/undo.ts"));
  add("replay", "run a recording again, with no model call or side effect", () => import("./commands/replay.ts"));
  add("export", "write a run as a redacted trace, for replay elsewhere", () => import("./commands/export.ts"));

  root.commandsGroup("Leave running:");
  add("schedule", "run tasks again and again, or later", () => import("./commands/schedule.ts"));
  add("daemon", "serve the queue, schedules, Telegram and the HTTP API", () => import("./commands/daemon.ts"));

  root.commandsGroup("Keep:");
  add("backup", "write the whole home folder to one file", () => import("./commands/backup.ts"));
  add("restore", "bring back the home folder from a backup", () => import("./commands/restore.ts"));
  add("prune", "delete old runs and scratch folders, after showing what", () => import("./commands/prune.ts"));

  root.commandsGroup("Set up:");
  add("init", "write starter settings, and offer to get a model", () => import("./commands/init.ts"));
  add("doctor", "check the settings, models and sandbox", () => import("./commands/doctor.ts"));
  add("projects", "list the projects of projects.yaml", () => import("./commands/projects.ts"));
  add("trust", 'list the folders that were allowed "always here"', () => import("./commands/trust.ts"));
  add("tools", "list the tools, and show or remove created ones", () => import("./commands/tools.ts"));
  add("skills", "list the Agent Skills that a run here would find", () => import("./commands/skills.ts"));
  add("memory", "see and change what is remembered", () => import("./commands/memory.ts"));
  add("eval", "measure how many tasks of a file get done", () => import("./commands/eval.ts"));
  add("users", "manage who may use the bot and the API", () => import("./commands/users.ts"));
  add("mcp", "use MCP servers, or be one", () => import("./commands/mcp.ts"));
  add("acp", "work inside an editor, by the Agent Client Protocol", () => import("./commands/acp.ts"));
  add("completions", "print a shell's script for completing with Tab", () => import("./commands/completions.ts"));
  return root;
}
