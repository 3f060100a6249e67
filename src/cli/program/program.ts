/** The commands and their flags, in the order of the help. */
import type { Command } from "commander";
import { VERSION } from "../version.ts";
import type { Add, Handler } from "./add.ts";
import { addAgentCommands } from "./agent.ts";
import { addDaemonCommands } from "./daemon.ts";
import { addEvalCommands } from "./eval.ts";
import { addExamples, examplesHelp } from "./examples.ts";
import { addMcpCommands } from "./mcp.ts";
import { addMemoryCommands } from "./memory.ts";
import { addToolCommands } from "./tools.ts";
import { addDoing, addLooking, addSteering } from "./runs.ts";
import { addScheduleCommands } from "./schedule.ts";
import { addCompletions, addSetUp, addUserCommands } from "./set_up.ts";

export function buildProgram(root: Command, invoke: (handler: Handler, command: Command) => Promise<void>): Command {
  const add: Add = ({ name, does, example, load, under = root, isDefault }) => {
    const command = under.command(name, { isDefault }).description(does);
    return addExamples(command, example).action(async () => {
      const loaded = await load();
      await invoke("default" in loaded ? loaded.default : loaded, command);
    });
  };

  root.name("agentcore").version(VERSION).helpCommand(false).enablePositionalOptions()
    .description("A local-first agent that you can leave alone with your files and your wallet.")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("afterAll", ({ command }) => examplesHelp(command));
  addExamples(
    root,
    "doctor",
    'run "total the amounts in sales.csv by region and write totals.csv"',
    "undo last",
    "schedule --help",
  );

  root.commandsGroup("Do:");
  addDoing(add);
  addAgentCommands(add, root);
  root.commandsGroup("Look:");
  addLooking(add);
  root.commandsGroup("Steer:");
  addSteering(add);
  root.commandsGroup("Leave running:");
  addScheduleCommands(add, root);
  addDaemonCommands(add);
  root.commandsGroup("Set up:");
  addSetUp(add);
  addToolCommands(add, root);
  addMemoryCommands(add, root);
  addEvalCommands(add, root);
  addUserCommands(add, root);
  addMcpCommands(add, root);
  addCompletions(add, root);
  return root;
}
