/** What the manual names must exist: its links, files, commands, flags and settings. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadSettings } from "../../src/config/load.ts";
import { loadProjects } from "../../src/config/projects.ts";
import { parsePlan } from "../../src/pipeline/plan/plan_file.ts";
import { builtInTools } from "../../src/service/tools.ts";
import { nameOf, parse, program, treeOf } from "../support/command_line.ts";
import { tempFolder } from "../support/temp.ts";
import { blocksIn, commandsIn, FENCED, PAGES, read, ROOT } from "./manual.ts";

const proseOf = (page) => read(page).replace(FENCED, "");
const spansOf = (page) => [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, " "));
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
  );

/** What `find` gives for any page, with the page's name. */
const faults = (find) => PAGES.flatMap((page) => find(page).map((fault) => `${page}: ${fault}`));

Deno.test("every link leads to a file and a heading, and the README lists every page", () => {
  const isBroken = (page, link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || anchor && !anchorsOf(target).includes(anchor);
  };
  const links = (page) => proseOf(page).match(/(?<=\]\()(?!https?:)[^)]+/g) ?? [];
  assert.deepEqual(faults((page) => links(page).filter((link) => isBroken(page, link))), []);
  assert.deepEqual(PAGES.filter((page) => !links("README.md").includes(page)), ["README.md"]);
});

Deno.test("every source file and task that the manual names is there", () => {
  const { tasks } = JSON.parse(read("deno.json"));
  const paths = (page) => read(page).match(/(?<![\w./~])(src|tests|tui|sandbox|\.tasks|\.ci)\/[\w./-]*\w/g) ?? [];
  const named = (page) => read(page).match(/(?<=deno(@[\d.]+)? task )\w+/g) ?? [];
  assert.deepEqual(faults((page) => paths(page).filter((path) => !existsSync(join(ROOT, path)))), []);
  assert.deepEqual(faults((page) => named(page).filter((task) => !tasks[task])), []);
});

Deno.test("the real parser takes every command in a block", () => {
  const commands = PAGES.flatMap((page) => commandsIn(read(page)))
    .flatMap((line) => /(?<=^|\| |task |\$\()agentcore .*?(?=\)?( &)?$)/.exec(line)?.[0] ?? []);
  assert.ok(commands.length > 70, "the commands were not found");
  for (const command of commands) assert.ok(parse(command).reached, command);
});

Deno.test("a command or a flag in the prose exists, and the flag is that command's", () => {
  const all = treeOf(program);
  const flagsOf = (commands) => ["--help", ...commands.flatMap(({ options }) => options.map(({ long }) => long))];
  function isWrong(span) {
    const line = span.replace(/^(?!agentcore( |$))/, "agentcore ");
    const command = all.findLast((command) => `${line} `.startsWith(`${nameOf(command)} `));
    const isOurs = command.parent || /^(agentcore |--)/.test(span);
    if (!command.parent && /^agentcore [a-z]/.test(span)) return true;
    return isOurs && span.match(/--[a-z][\w-]*/g)?.some((flag) => !flagsOf(treeOf(command)).includes(flag));
  }
  assert.ok(["agentcore rnu", "undo last --budget 1", "--nonsense"].every(isWrong));
  const ofOtherPrograms = (page) => page === "docs/install.md" ? /^--/ : /^$/;
  const ours = (page) => spansOf(page).filter((span) => !ofOtherPrograms(page).test(span));
  assert.deepEqual(faults((page) => ours(page).filter(isWrong)), []);
});

Deno.test("the real readers take every example of settings, projects and plans", async () => {
  const examples = PAGES.flatMap((page) => blocksIn(read(page), "yaml").map((text) => ({ page, text })));
  assert.ok(examples.length > 10, "the examples were not found");
  using home = tempFolder();
  const env = { AGENTCORE_HOME: home.path, HOME: home.path };
  const tools = builtInTools({ search: { provider: "brave" } });
  for (const { page, text } of examples) {
    // It needs an approved agent, and commands_test.ts runs it.
    if (page === "docs/agents.md") continue;
    if (/^(nodes:|- id:)/m.test(text)) {
      assert.ok(parsePlan(text.replace(/^(?=- id:)/, "nodes:\n"), { name: page, tools }).nodes.length > 0);
    } else if (/^projects:/m.test(text)) {
      home.write("projects.yaml", text);
      assert.ok(loadProjects(home.path, env).length > 0);
    } else {
      home.write("config.yaml", text);
      await assert.doesNotReject(loadSettings(env), page);
    }
  }
});
