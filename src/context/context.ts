/** What a model is told first: the date, the folder, the project and what came with the task. */
import { excerpt, paragraphs } from "../base/text.ts";
import { dayOf } from "../base/time.ts";
import { loadInstructions } from "../instructions/instructions.ts";
import type { EventOf } from "../protocol/events.ts";
import { keys } from "../protocol/keys.ts";
import type { Exchange } from "../protocol/request.ts";
import type { Run } from "../run/run.ts";
import { sandboxSettingsOf } from "../run/sandbox.ts";
import { hasRead, markUntrusted } from "../run/untrusted.ts";
import { shell } from "../tools/shell/tools.ts";
import { toolsNamed } from "../tools/spec.ts";
import { earlierRuns, exchangeOf } from "./earlier_runs.ts";
import { describeRepository, describeSystem } from "./environment.ts";
import { catalogueFor, isAdded } from "./offer.ts";
import { previews } from "./previews.ts";
import { usableTools } from "./usable_tools.ts";

export type Context = EventOf<"workspace.surveyed">;

const LISTED_NAMES = 40;
const PAYLOAD_CHARS = 6000;
const EARLIER_TASKS = 8;

/** It is a step, so that a conversation begins the same after a resume. */
export function contextOf(run: Run): Promise<Context> {
  return run.steps.step(keys.context, async () => {
    const { service, options } = run;
    // Redacted before anything is cut, since half of a secret would not be recognised.
    const { text: task = "", files, payload, earlier: chat = [] } = service.redactor.value(run.task);
    const followed = await earlierRuns(run, EARLIER_TASKS);
    const earlier = [...chat, ...followed.map(exchangeOf)].slice(-EARLIER_TASKS);
    const project = run.project();
    const { tools, notes } = await usableTools(run);
    const shown = await previews(run);
    const material = paragraphs(...shown, payload !== undefined && describePayload(run, payload));
    const text = paragraphs(
      `Today is ${dayOf(service.clock.now())}. The folder holds: ${listing(namesInFolder(run.view.workspace))}`,
      ...notes,
      options.readOnly && "The folder is read-only.",
      project && [`It is the project ${project.name}.`, project.description, project.run_instructions].join(" ").trim(),
      material,
    );
    const recap = paragraphs(...earlier.map(describeExchange)) || undefined;
    const untrusted = files.length > 0 || payload !== undefined || earlier.some((exchange) => exchange.untrusted);
    const hasAdded = tools.some((name) => isAdded(service.tools, name));
    const catalogue = hasAdded ? catalogueFor(toolsNamed(service.tools, tools), task) : undefined;
    const read = shown.length > 0 || chat.length > 0 || followed.some(({ entries }) => hasRead(entries, service.tools));
    const instructions = await loadInstructions(run);
    return {
      type: "workspace.surveyed",
      text,
      instructions,
      recap,
      environment: describeEnvironment(run, tools),
      material: files.length > 0 || payload !== undefined ? material : undefined,
      tools,
      catalogue,
      untrusted,
      hasRead: read || instructions !== undefined || undefined,
    };
  });
}

export function namesInFolder(folder: string): string[] {
  return [...Deno.readDirSync(folder)]
    .filter((entry) => !entry.name.startsWith("."))
    .map((entry) => entry.isDirectory ? `${entry.name}/` : entry.name)
    .sort();
}

function listing(names: string[]): string {
  const more = names.length > LISTED_NAMES ? ` and ${names.length - LISTED_NAMES} more` : "";
  return (names.slice(0, LISTED_NAMES).join(", ") || "nothing") + more;
}

function describeEnvironment(run: Run, tools: string[]): string | undefined {
  if (!tools.includes(shell.name)) return undefined;
  return `${describeSystem(sandboxSettingsOf(run).backend)} ${describeRepository(run.view.workspace)}`;
}

function describePayload(run: Run, payload: string): string {
  const shown = excerpt(payload, PAYLOAD_CHARS, run.storeText("payload.txt", payload));
  return `The task came with this payload:\n${markUntrusted(shown)}`;
}

export function describeExchange({ task, answer, untrusted }: Exchange): string {
  const reply = excerpt(answer, 1500);
  return `Earlier the user asked: ${excerpt(task, 500)}\nThe answer was: ${untrusted ? markUntrusted(reply) : reply}`;
}
