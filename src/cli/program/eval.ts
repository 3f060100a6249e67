import { type Command, Option } from "commander";
import { addJsonFlag, addRunFlags, positiveInteger } from "../flags.ts";
import type { Add } from "./add.ts";

export function addEvalCommands(add: Add, root: Command): void {
  const under = root.command("eval").description("measure how many tasks of a file get done");
  const running = add({
    name: "run",
    does: 'run the tasks of a file (the word "run" may be left out)',
    example: "eval chores.jsonl --model ollama/qwen3.5:4b --out results/qwen",
    load: async () => (await import("../commands/eval.ts")).run,
    under,
    isDefault: true,
  })
    .argument("<file>", "one task a line, in JSON")
    .optionsGroup("Eval:")
    .option("--out <dir>", "keep the results and traces here, and go on with those that are there")
    .option("--limit <n>", "run only the first tasks", positiveInteger)
    .option("--parallel <n>", "run this many tasks at once (default: 1)", positiveInteger)
    .addOption(
      new Option("--baseline <kind>", "measure a bare loop of tools, or one plain call").choices(["loop", "call"]),
    );
  addRunFlags(running);

  addJsonFlag(add({
    name: "compare",
    does: "compare two results, task by task",
    example: "eval compare results/bare results/qwen",
    load: async () => (await import("../commands/eval.ts")).compare,
    under,
  })).argument("<dir>", "a folder of results").argument("<other-dir>");
}
