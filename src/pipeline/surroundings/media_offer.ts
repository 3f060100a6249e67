/** Which media tools a run is offered, and so who may see its content. */
import type { Lookup, MediaModels, MediaRole } from "../../models/media_roles.ts";
import { InputError } from "../../protocol/errors.ts";
import type { EventOf } from "../../protocol/events.ts";
import { isToolNode, type Plan } from "../../protocol/plan.ts";
import { MEDIA_ROLES } from "../../tools/media.ts";
import { formatOf, HEAD_BYTES, type Kind } from "../../tools/media/formats.ts";
import type { Run } from "../run.ts";

const PICTURE_FILE = /\.(png|jpe?g|gif|webp|mp4|mov|m4v|mkv|webm|avi)\b/i;
const SOUND_FILE = /\.(wav|mp3|og[ga]|opus|flac|m4a|mp4|mov|m4v|mkv|webm|avi)\b/i;

interface Hint {
  kind: Kind;
  file: RegExp;
  words: RegExp;
}

/** Few tasks need these, and looking for a model that sees takes requests to Ollama. */
const HINTS: Partial<Record<MediaRole, Hint>> = {
  vision: {
    kind: "image",
    file: PICTURE_FILE,
    words:
      /\b(images?|pictures?|photo\w*|screenshots?|scans?|scanned|charts?|diagrams?|logos?|videos?|describe_image)\b/i,
  },
  transcribe: {
    kind: "audio",
    file: SOUND_FILE,
    words: /\b(transcri\w+|audio|recordings?|voice\w*|speech|podcasts?|subtitles?|listen|videos?)\b/i,
  },
};

export async function findFor<R extends MediaRole>(run: Run, role: R): Promise<Lookup<MediaModels[R]>> {
  if (run.view.request.mock) return { reason: "--mock has no stand-in for it." };
  const { findMediaModel } = await import("../../models/media_roles.ts");
  const { settings, clock } = run.core;
  return findMediaModel(role, { settings, clock, localOnly: run.isLocalOnly() });
}

/** Those of `tools` that are to be left out, and what the model should know about attachments that nothing can read. */
export async function withheldMedia(
  run: Run,
  tools: string[],
  names: string[],
): Promise<{ withheld: string[]; notes: string[] }> {
  const { task = "", plan, payload = "", chat } = run.steps.started.request;
  const text = [task, JSON.stringify(plan?.nodes ?? ""), payload, chat?.earlier.at(-1)?.task].join("\n");
  const attached = await attachedKinds(run);
  const { parent } = run.control;
  const [withheld, notes]: [string[], string[]] = [[], []];
  for (const [tool, role] of MEDIA_ROLES) {
    if (!tools.includes(tool)) continue;
    const hint = HINTS[role];
    const isAttached = hint !== undefined && (attached.has(hint.kind) || attached.has("video"));
    const suggested = hint
      ? isAttached || hint.words.test(text) || [text, ...names].some((name) => hint.file.test(name))
      : run.core.settings.models[role] !== undefined;
    // The plan card of a sub-agent's parent is the only one that the user sees.
    const wanted = parent ? reachable(parent, parent.view.planned?.plan).includes(tool) : suggested;
    const found = wanted ? await findFor(run, role) : undefined;
    if (found && "model" in found) continue;
    withheld.push(tool);
    if (!found || !isAttached && !found.misconfigured) continue;
    await run.notice(`${tool} is not available. ${found.reason}`);
    if (isAttached) {
      notes.push(`Nothing here can ${role === "vision" ? "see pictures" : "hear sound"}. Do not guess at them.`);
    }
  }
  return { withheld, notes };
}

/** Who may see content through the media tools. Throws `InputError` if the plan names one that has no model. */
export async function mediaProviders(run: Run, plan: Plan): Promise<string[]> {
  const providers: string[] = [];
  const tools = reachable(run, plan);
  for (const [tool, role] of MEDIA_ROLES) {
    if (!tools.includes(tool)) continue;
    const found = await findFor(run, role);
    if ("model" in found) providers.push(found.model.info.provider);
    else if (namedIn(plan).includes(tool)) {
      throw new InputError(`The plan uses ${tool}, which has no model. ${found.reason}`);
    }
  }
  return providers;
}

function namedIn(plan: Plan | undefined): string[] {
  return plan?.nodes.flatMap((node) => isToolNode(node) ? [node.tool] : node.tools ?? []) ?? [];
}

/** A repair may use a tool that was surveyed and that no node names. */
function reachable(run: Run, plan: Plan | undefined): string[] {
  return [...namedIn(plan), ...run.steps.peek<EventOf<"workspace.surveyed">>("survey")?.tools ?? []];
}

async function attachedKinds(run: Run): Promise<Set<Kind | undefined>> {
  const { files } = run.steps.started.request;
  if (!files?.length) return new Set();
  const { readStart } = await import("../../tools/media/load.ts");
  // One that cannot be read is for the tool that tries it to report.
  const kinds = files.map((path) =>
    readStart(path, HEAD_BYTES).then((start) => formatOf(start)?.kind, () => undefined)
  );
  return new Set(await Promise.all(kinds));
}
