/** Finds the models that see, hear and draw. */
import type { ModelChoice, Settings } from "../config/settings.ts";
import { InputError } from "../protocol/errors.ts";
import type { Clock } from "../protocol/wait.ts";
import type { Model, ModelInfo } from "./model.ts";
import { ollamaEndpoint, ollamaUrl, probeOllama, RECOMMENDED_MODEL, showModel, unlessFailing } from "./ollama_host.ts";
import { openAiTarget } from "./providers/openai.ts";
import type { Target } from "./providers/endpoint.ts";
import { CLAUDE, DEFAULT_OPENAI_MODEL, PROVIDERS } from "./router.ts";
import { parseSpec } from "./spec.ts";

export type MediaRole = "vision" | "transcribe" | "image";

/** A model that is paid by the minute or by the image. */
export interface UnitModel extends Target {
  unitUsd: number;
}

export interface MediaModels {
  vision: Model;
  transcribe: UnitModel;
  image: UnitModel;
}

/** `misconfigured` means that the user named a model, and it cannot be used. */
export type Lookup<M = { info: ModelInfo }> = { model: M } | { reason: string; misconfigured?: boolean };

interface Options {
  settings: Settings;
  clock: Clock;
  localOnly: boolean;
}

const ROUTES = { transcribe: "audio/transcriptions", image: "images/generations" };
const EXAMPLES = { transcribe: "openai/whisper-1", image: "openai/gpt-image-1" };
/** For a remote model with no `unit_price`: USD a minute, and an image. */
const HIGH_GUESS_USD = { transcribe: 0.02, image: 0.3 };

export async function findMediaModel<R extends MediaRole>(role: R, options: Options): Promise<Lookup<MediaModels[R]>> {
  try {
    return (role === "vision" ? await findVision(options) : findUnitModel(role, options)) as Lookup<MediaModels[R]>;
  } catch (error) {
    if (error instanceof InputError) return { reason: error.message, misconfigured: true };
    throw error;
  }
}

async function findVision(options: Options): Promise<Lookup<Model>> {
  const { settings, clock, localOnly } = options;
  const open = async (choice: ModelChoice): Promise<Model> => {
    const { provider, id } = parseSpec(choice.model);
    return await PROVIDERS[provider](id, choice, settings, clock);
  };
  const chosen = settings.models.vision;
  // As with the other roles, local-only sets aside a remote model of the settings, and its missing key.
  const named = chosen && await open(chosen).catch((error) => {
    if (!localOnly || !(error instanceof InputError)) throw error;
  });
  if (chosen && named && (named.info.local || !localOnly)) {
    await requireSight(chosen, options);
    return { model: named };
  }

  for (const spec of await visionDefaults(options)) {
    const model = await open({ model: spec });
    if (model.info.local || !localOnly) return { model };
  }
  const pull = `\`ollama pull ${RECOMMENDED_MODEL}\``;
  return {
    reason: localOnly
      ? `This run is local-only, and no local model can see. Get one with ${pull}.`
      : `No model can see. Run ${pull}, set ANTHROPIC_API_KEY, or set models.vision.`,
  };
}

async function visionDefaults({ settings, clock }: Options): Promise<string[]> {
  const { anthropic, openai } = settings.providers;
  const seeing = (await probeOllama(settings, clock)).models.filter((model) => model.capabilities.includes("vision"));
  const installed = (local: boolean): string[] =>
    seeing.filter((model) => model.local === local).map(({ name }) => `ollama/${name}`);
  return [
    ...installed(true),
    ...anthropic.apiKey ? [CLAUDE.worker] : [],
    // A compatible server does not say whether its model can see.
    ...openai.apiKey && !openai.baseUrl ? [`openai/${DEFAULT_OPENAI_MODEL}`] : [],
    ...installed(false),
  ];
}

/** A model without sight would make up what the image shows. Only Ollama can be asked. */
async function requireSight({ model, base_url }: ModelChoice, { settings, clock }: Options): Promise<void> {
  const { provider, id } = parseSpec(model);
  if (provider !== "ollama") return;
  const endpoint = ollamaEndpoint(ollamaUrl(base_url ?? settings.providers.ollama.host), clock, id);
  const shown = await unlessFailing(showModel(endpoint, id));
  if (!shown) throw new InputError(`Ollama is not running, or lacks ${id}. ${endpoint.remedies.missing}`);
  if (!shown.capabilities.includes("vision")) {
    throw new InputError(`${model} cannot see. Set models.vision to one that can.`);
  }
}

function findUnitModel(role: keyof typeof ROUTES, { settings, clock, localOnly }: Options): Lookup<UnitModel> {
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
