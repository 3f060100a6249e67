/** Runs docs/images/report.yaml in tmux, and draws two of its screens. .tasks/screenshot.ts starts it. */
import { dirname, join } from "node:path";
import { installation } from "../support/agentcore.ts";
import { openTerminal } from "../support/tmux.ts";
import { pictureOf, THEMES } from "./picture.ts";

const DOCS = join(import.meta.dirname!, "../../docs");
const WIDTH = 124;
const HEIGHT = 30;

const read = (path: string): string => Deno.readTextFileSync(join(DOCS, path));
const files = {
  "sales.csv": read("examples/sales.csv"),
  "plan.yaml": read("images/report.yaml"),
  "draft.md": "Draft\n",
};
using installed = installation({ files });
await using terminal = await openTerminal(installed, { width: 96, height: HEIGHT });

async function save(name: string, width: number, height?: number): Promise<void> {
  const screen: string = await terminal.screen("-e", "-N");
  if (screen.includes(dirname(installed.workspace.path))) {
    throw new Error(`The picture ${name} would show a temporary folder`);
  }
  const size = { width, height: height ?? (await terminal.screen()).split("\n").length };
  Deno.writeTextFileSync(join(DOCS, "images", `${name}.svg`), pictureOf(screen, size, THEMES.dark));
}

await terminal.run("agentcore run --plan plan.yaml --budget 0.50");
await terminal.sees("y run it");
await terminal.press("y");
await terminal.sees("e edit");
await save("run", 96);
await terminal.press("y");
await terminal.sees("exit 0");

await terminal.resize(WIDTH, HEIGHT);
await terminal.run("agentcore");
await terminal.sees("enter open");
await terminal.press("Enter", "g", "j");
await terminal.sees("2 of 6", "✓ output contains");
await save("dashboard", WIDTH, HEIGHT);
await terminal.press("q", "q");
await terminal.sees("exit 0");
