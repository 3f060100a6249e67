/** Uses the product in tmux, and draws its screens for the docs. .tasks/screenshot.ts starts it. */
import { basename, join } from "node:path";
import { openTerminal } from "../support/tmux.ts";
import { nightInstallation, nightModel, workThroughTheNight } from "./night.ts";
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
await using model = nightModel();
using installed = nightInstallation(model, files);
await workThroughTheNight(installed);
await using terminal = await openTerminal(installed, { width: 96, height: HEIGHT });

async function save(name: string, width: number, height?: number): Promise<void> {
  const screen: string = await terminal.screen("-e", "-N");
  if (screen.includes(basename(installed.workspace.path).slice(0, 12))) {
    throw new Error(`The picture ${name} would show a temporary folder`);
  }
  const size = { width, height: height ?? (await terminal.screen()).split("\n").length };
  Deno.writeTextFileSync(join(DOCS, "images", `${name}.svg`), pictureOf(screen, size, THEMES.dark));
}

await terminal.resize(80, 32);
await terminal.run("agentcore chat --workspace shop --yes");
await terminal.sees("What shall I do?");
await terminal.type("Count the quantity in the cart's total");
await terminal.press("Enter");
await terminal.sees("audit pass", "What shall I do?");
await terminal.type("/co");
await terminal.sees("/compact");
await save("chat", 80);
await terminal.press("C-u", "C-d");
await terminal.sees("exit 0");

await terminal.resize(80, 24);
await terminal.run("agentcore");
await terminal.sees("enter answer");
await save("board", 80, 24);
await terminal.press("G", "d");
await terminal.sees("+<p>8 to 6</p>");
await save("diff", 80, 24);
await terminal.press("q", "q");
await terminal.sees("exit 0");

await terminal.resize(96, HEIGHT);
await terminal.run("agentcore run --plan plan.yaml --budget 0.50");
await terminal.sees("y run it");
await terminal.press("y");
await terminal.sees("e edit");
await save("run", 96);
await terminal.press("y");
await terminal.sees("exit 0");

await terminal.resize(WIDTH, HEIGHT);
await terminal.run("agentcore");
await terminal.sees("enter answer");
await terminal.press("j", "Enter", "g", "j");
await terminal.sees("2 of 6", "✓ output contains");
await save("dashboard", WIDTH, HEIGHT);
await terminal.press("q", "q");
await terminal.sees("exit 0");
