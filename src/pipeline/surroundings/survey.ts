/** What a model is told about its surroundings. It is a step, so that a conversation begins the same on resume. */
import { basename, join, relative } from "node:path";
import { InputError } from "../../protocol/errors.ts";
import type { EventOf } from "../../protocol/events.ts";
import { excerpt, paragraphs } from "../../protocol/text.ts";
import { dayOf } from "../../protocol/time.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { fileNamesIn } from "../audit/claims.ts";
import { catalogueFor, isAdded } from "../conversation/offer.ts";
import { markUntrusted } from "../prompts.ts";
import { storeText } from "../references.ts";
import type { Run } from "../run.ts";
import { hadShell, noteProbe } from "./known_shell.ts";
import { withheldMedia } from "./media_offer.ts";
import { peekFile } from "./peek.ts";

export type Survey = EventOf<"workspace.surveyed">;

const LISTED_NAMES = 40;
const PREVIEWED_FILES = 3;
const PREVIEW_CHARS = 500;
/** Enough to show a table's columns. A small model that sees all the rows adds them up in its head, wrongly. */
const PREVIEW_LINES = 4;
const ROWS = /\.(csv|tsv|log|jsonl)$/i;
/** Code is of use only whole. */
const SOURCE = /\.(py|[jt]s|sh)$/i;
export const SOURCE_CHARS = 2000;
const PAYLOAD_CHARS = 6000;
const EARLIER_TASKS = 8;

export function survey(run: Run): Promise<Survey> {
  return run.steps.step("survey", async () => {
    const { request } = run.view;
    const project = run.project();
    const names = await namesIn(run.view.workspace);
    const { tools: runnable, limitation } = await usableTools(run);
    const { withheld, notes } = await withheldMedia(run, runnable, names);
    const tools = runnable.filter((name) => !withheld.includes(name));
    const earlier = request.chat?.earlier.slice(-EARLIER_TASKS) ?? [];
    const text = paragraphs(
      `Today is ${dayOf(run.core.clock.now())}. The folder holds: ${listing(names)}`,
      limitation,
      ...notes,
      request.readOnly && "The folder is read-only.",
      project && [`It is the project ${project.name}.`, project.description, project.run_instructions].join(" ").trim(),
      ...await previews(run),
      request.payload !== undefined &&
        `The task came with this payload:\n${
          markUntrusted(excerpt(request.payload, PAYLOAD_CHARS, storeText(run, "payload.txt", request.payload)))
        }`,
      ...earlier.map(({ task, answer, untrusted }) => {
        const reply = excerpt(answer, 1500);
        return `Earlier the user asked: ${excerpt(task, 500)}\nThe answer was: ${
          untrusted ? markUntrusted(reply) : reply
        }`;
      }),
    );
    const untrusted = Boolean(request.files?.length) || request.payload !== undefined ||
      earlier.some((exchange) => exchange.untrusted);
    const catalogue = tools.some((name) => isAdded(run.core.tools, name))
      ? catalogueFor(new Map([...run.core.tools].filter(([name]) => tools.includes(name))), request.task ?? "")
      : undefined;
    return { type: "workspace.surveyed", text, tools, catalogue, untrusted };
  });
}

/** Where tools find an attached file: in the workspace, or else as a copy among the run's inputs. */
export async function attachmentPaths(run: Run): Promise<string[]> {
  const isOurs = (path: string): boolean => path.startsWith(`${run.core.settings.home}/`);
  const paths: string[] = [];
  for (const [index, file] of (run.steps.started.request.files ?? []).entries()) {
    const inside = relative(run.view.workspace, file);
    if (!inside.startsWith("../") && isOurs(file) === isOurs(run.view.workspace)) {
      paths.push(inside.startsWith("-") ? `./${inside}` : inside);
      continue;
    }
    const folder = join(run.inputs, `attachment-${index + 1}`);
    await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
    await Deno.copyFile(file, join(folder, basename(file)));
    paths.push(join(folder, basename(file)));
  }
  return paths;
}

/** Leaves out what the request rules out, and what this machine's sandbox cannot run. */
async function usableTools(run: Run): Promise<{ tools: string[]; limitation?: string }> {
  const all = [...run.core.tools.values()].filter(({ name }) => isAllowed(run, name));
  if (hadShell(run)) return { tools: all.map((tool) => tool.name) };
  const { chooseBackend } = await import("../../../sandbox/open.ts");
  const settings = run.sandboxSettings();
  try {
    const found = await chooseBackend(settings, run.core.settings.env);
    noteProbe(run, found);
    if (found.languages.includes("shell")) return { tools: all.map((tool) => tool.name) };
    const tools = all.map((tool) => tool.name).filter((name) => name !== "shell" && name !== "install_packages");
    return { tools, limitation: "Only TypeScript (Deno) can run here." };
  } catch (error) {
    if (!(error instanceof InputError) || settings.backend !== "auto") throw error;
    await run.notice(`No code will be run. ${error.message}`);
    return { tools: all.filter((tool) => tool.effect !== "execute").map((tool) => tool.name) };
  }
}

function isAllowed({ view: { request }, core: { settings } }: Run, tool: string): boolean {
  if (request.ceiling?.tools?.includes(tool) === false) return false;
  if (tool === "create_tool") return request.allowToolCreation ?? settings.allow_tool_creation;
  if (tool === "generate_image") return !request.readOnly;
  if (tool !== "delegate") return true;
  return !request.readOnly && (request.delegated?.ancestors.length ?? 0) < settings.max_delegation_depth;
}

async function namesIn(folder: string): Promise<string[]> {
  return (await Array.fromAsync(Deno.readDir(folder)))
    .filter((entry) => !entry.name.startsWith("."))
    .map((entry) => entry.isDirectory ? `${entry.name}/` : entry.name)
    .sort();
}

function listing(names: string[]): string {
  const more = names.length > LISTED_NAMES ? ` and ${names.length - LISTED_NAMES} more` : "";
  return (names.slice(0, LISTED_NAMES).join(", ") || "nothing") + more;
}

/** The start of each file that the user named or attached, which saves a model from guessing at its columns. */
async function previews(run: Run): Promise<string[]> {
  const { settings, redactor } = run.core;
  const workspace = await openWorkspace(run.view.workspace, { home: settings.home, readable: [run.inputs] });
  const attached = await attachmentPaths(run);
  const named = fileNamesIn(run.view.request.task ?? "").filter((path) => !attached.includes(path));
  const peek = (path: string): Promise<string | undefined> =>
    peekFile(
      workspace,
      redactor,
      path,
      SOURCE.test(path) ? SOURCE_CHARS : PREVIEW_CHARS,
      ROWS.test(path) ? PREVIEW_LINES : undefined,
    );

  const shown: string[] = [];
  for (const path of run.view.request.aids === false ? [] : named) {
    const start = shown.length < PREVIEWED_FILES ? await peek(path) : undefined;
    if (start !== undefined) shown.push(`${path}:\n${start}`);
  }
  for (const path of attached) shown.push(`The user attached ${path}:\n${markUntrusted(await peek(path) ?? "")}`);
  return shown;
}
