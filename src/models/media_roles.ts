/** Finds the models that describe images, transcribe sound and generate images. */
import { InputError } from "../base/errors.ts";
import type { Clock } from "../base/wait.ts";
import type { ModelChoice, Settings } from "../config/settings.ts";
import type { Model, ModelInfo } from "./model.ts";
import { ollamaEndpoint, probeOllama, RECOMMENDED_MODEL, showModel, unlessFailing } from "./ollama_host.ts";
import type { ModelTarget } from "./providers/endpoint.ts";
import { DEFAULT_OPENAI_MODEL, openAiTarget } from "./providers/openai.ts";
import { CLAUDE, ifAllowed, openModel } from "./router.ts";
import { parseSpec } from "./spec.ts";

export type MediaRole = "vision" | "transcribe" | "image";

/** A model that is paid by the minute or by the image. */
export interface UnitModel extends ModelTarget {
  unitUsd: number;
}

export interface MediaModels {
  vision: Model;
  transcribe: UnitModel;
  image: UnitModel;
}

/** `misconfigured` means that the user named a model, and it cannot be used. */
export type ModelLookup<M = { info: ModelInfo }> = { model: M } | { reason: string; misconfigured?: boolean };

interface LookupOptions {
  settings: Settings;
  clock: Clock;
  localOnly: boolean;
}

const ROUTES = { transcribe: "audio/transcriptions", image: "images/generations" };
const EXAMPLES = { transcribe: "openai/whisper-1", image: "openai/gpt-image-1" };
/** For a remote model with no `unit_price`: USD a minute, and an image. */
const HIGH_GUESS_USD = { transcribe: 0.02, image: 0.3 };

export async function findMediaModel<R extends MediaRole>(
  role: R,
  options: LookupOptions,
): Promise<ModelLookup<MediaModels[R]>> {
  try {
    const found = role === "vision" ? await findVision(options) : findUnitModel(role, options);
    return found as ModelLookup<MediaModels[R]>;
  } catch (error) {
    if (error instanceof InputError) return { reason: error.message, misconfigured: true };
    throw error;
  }
}

async function findVision(options: LookupOptions): Promise<ModelLookup<Model>> {
  const { settings, clock, localOnly } = options;
  const chosen = settings.models.vision;
  const named = chosen && await ifAllowed(openModel({ sees: true, ...chosen }, settings, clock), localOnly);
  if (named) {
    await requireVision(chosen, options);
    return { model: named };
  }

  for (const spec of await visionDefaults(options)) {
    const model = await ifAllowed(openModel({ model: spec }, settings, clock), localOnly);
    if (model) return { model };
  }
  const pull = `\`ollama pull ${RECOMMENDED_MODEL}\``;
  return {
    reason: localOnly
      ? `This run is local-only, and no local model can see. Get one with ${pull}.`
      : `No model can see. Run ${pull}, set ANTHROPIC_API_KEY, or set models.vision.`,
  };
}

async function visionDefaults({ settings, clock }: LookupOptions): Promise<string[]> {
  const { anthropic, openai } = settings.providers;
  const withVision = (await probeOllama(settings, clock)).models.filter((model) =>
    model.capabilities.includes("vision")
  );
  const installed = (local: boolean): string[] =>
    withVision.filter((model) => model.local === local).map(({ name }) => `ollama/${name}`);
  return [
    ...installed(true),
    ...anthropic.apiKey ? [CLAUDE.worker] : [],
    // A compatible server does not say whether its model can see.
    ...openai.apiKey && !openai.baseUrl ? [`openai/${DEFAULT_OPENAI_MODEL}`] : [],
    ...installed(false),
  ];
}

/** A model without vision would make up what the image shows. Only Ollama can be asked. */
async function requireVision({ model, base_url }: ModelChoice, { settings, clock }: LookupOptions): Promise<void> {
  const { provider, id } = parseSpec(model);
  if (provider !== "ollama") return;
  const endpoint = ollamaEndpoint(settings, clock, id, base_url);
  const shown = await unlessFailing(showModel(endpoint, id));
  if (!shown) throw new InputError(`Ollama is not running, or lacks ${id}. ${endpoint.remedies.missing}`);
  if (!shown.capabilities.includes("vision")) {
    throw new InputError(`${model} cannot see. Set models.vision to one that can.`);
  }
}

function findUnitModel(
  role: keyof typeof ROUTES,
  { settings, clock, localOnly }: LookupOptions,
): ModelLookup<UnitModel> {
  const choice = settings.models[role];
  if (!choice) {
    return { reason: `Set models.${role} to a model of an OpenAI-compatible server, such as ${EXAMPLES[role]}.` };
  }
  const { provider, id } = parseSpec(choice.model);
  if (provider !== "openai") {
    throw new InputError(
      `models.${role} must be openai/ID, with base_url for a server of your own, not ${choice.model}.`,
    );
  }
  const { info, endpoint } = openAiTarget(id, choice, settings, clock, ROUTES[role]);
  if (localOnly && !info.local) {
    return { reason: `${info.spec} would send content to ${info.provider}, but this run is local-only.` };
  }
  const price = info.local ? 0 : choice.unit_price;
  const remedies = {
    ...endpoint.remedies,
    unreachable: `Check that the server is running, and its address (models.${role}.base_url or OPENAI_BASE_URL).`,
    missing: `Check models.${role}, and that the server has this route.`,
  };
  return {
    model: {
      id,
      endpoint: { ...endpoint, remedies },
      info: { ...info, priceEstimated: price === undefined },
      unitUsd: price ?? HIGH_GUESS_USD[role],
    },
  };
}
