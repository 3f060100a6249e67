/** Which media tools a run is offered, and so who may see its content. */
import { join } from "node:path";
import { entriesOf } from "../../sandbox/paths.ts";
import { InputError } from "../base/errors.ts";
import { namesInFolder } from "../context/context.ts";
import { earlierRuns } from "../context/earlier_runs.ts";
import { findMediaModel, type MediaModels, type MediaRole, type ModelLookup } from "../models/media_roles.ts";
import { keys } from "../protocol/keys.ts";
import { toolsNamedIn } from "../run/grant.ts";
import type { Run } from "../run/run.ts";
import { givenPlan } from "../run/task.ts";
import type { Tool, ToolOffer } from "../tools/tool.ts";
import { formatOf, HEAD_BYTES, type MediaKind } from "../base/media_formats.ts";
import { readStart } from "../base/bytes.ts";

interface MediaFiles {
  kind: MediaKind;
  name: RegExp;
}

/** What the model of each role takes. */
const FILES: Partial<Record<MediaRole, MediaFiles>> = {
  vision: { kind: "image", name: /\.(png|jpe?g|gif|webp|mp4|mov|m4v|mkv|webm|avi)\b/i },
  transcribe: { kind: "audio", name: /\.(wav|mp3|og[ga]|opus|flac|m4a|mp4|mov|m4v|mkv|webm|avi)\b/i },
};

export async function findFor<R extends MediaRole>(run: Run, role: R): Promise<ModelLookup<MediaModels[R]>> {
  if (!run.policy.consultsModels) return { reason: "--mock has no stand-in for it." };
  const { settings, clock } = run.service;
  return await findMediaModel(role, { settings, clock, localOnly: run.isLocalOnly() });
}

/** What a tool declares when it needs a model of this role. */
export function needingModel(tool: string, role: MediaRole): Pick<Tool<unknown, Run>, "offer" | "providers"> {
  return { offer: (run) => offer(run, tool, role), providers: (run, named) => providers(run, tool, role, named) };
}

async function offer(run: Run, tool: string, role: MediaRole): Promise<ToolOffer> {
  if (role === "image" && run.options.readOnly) return { offered: false };
  const files = FILES[role];
  const isAttached = files !== undefined &&
    (await attachedKinds(run)).some((kind) => kind === files.kind || kind === "video");
  const { parent } = run.control;
  // The only plan card that the user sees is the parent's, so a child gets what that card covered.
  if (parent && !wasOffered(parent, tool) && !toolsNamedIn(parent.planned.plan).includes(tool)) {
    return { offered: false };
  }
  // Finding a model that sees takes requests to Ollama, which a run with nothing to look at must not wait for.
  if (!parent && !isAttached && !(files && await isInSight(run, tool, files))) {
    if (run.service.settings.models[role] === undefined) return { offered: false };
    if (role === "vision" && !run.isLocalOnly()) return { offered: run.policy.consultsModels };
  }

  const found = await findFor(run, role);
  if ("model" in found) return { offered: true };
  if (isAttached || found.misconfigured) await run.notice(`${tool} is not available. ${found.reason}`);
  const note = `Nothing here can ${role === "vision" ? "see pictures" : "hear sound"}. Do not guess at them.`;
  return { offered: false, note: isAttached ? note : undefined };
}

/**
 * Whether the task names the tool or such a file, one lies at the top of the workspace or of a folder that the task
 * names, or the conversation has had the tool.
 */
async function isInSight(run: Run, tool: string, { name }: MediaFiles): Promise<boolean> {
  const { task, view: { workspace } } = run;
  const text = [task.text, JSON.stringify(givenPlan(task)?.nodes), task.payload].join("\n");
  const top = namesInFolder(workspace);
  const inner = top.filter((entry) =>
    entry.endsWith("/") && text.toLowerCase().includes(entry.slice(0, -1).toLowerCase())
  )
    .flatMap((folder) => entriesOf(join(workspace, folder)).map((entry) => entry.name));
  if (text.includes(tool) || [text, ...top, ...inner].some((given) => name.test(given))) return true;
  const [last] = await earlierRuns(run, 1);
  return last?.entries.some((entry) => entry.type === "workspace.surveyed" && entry.tools.includes(tool)) === true;
}

function wasOffered(run: Run, tool: string): boolean {
  return run.steps.peek(keys.context)?.tools.includes(tool) === true;
}

/** Throws `InputError` if the plan names a tool that has no model. */
async function providers(run: Run, tool: string, role: MediaRole, named: boolean): Promise<string[]> {
  if (!named && !wasOffered(run, tool)) return [];
  const found = await findFor(run, role);
  if ("model" in found) return [found.model.info.provider];
  if (named) throw new InputError(`The plan uses ${tool}, which has no model. ${found.reason}`);
  return [];
}

/** A file that cannot be read is for the tool that tries it to report. */
function attachedKinds({ task }: Run): Promise<(MediaKind | undefined)[]> {
  return Promise.all(
    task.files.map((path) =>
      readStart(path, HEAD_BYTES).then(async (start) => (await formatOf(start))?.kind, () => undefined)
    ),
  );
}
