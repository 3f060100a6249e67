import { InputError } from "../base/errors.ts";
import type { Clock } from "../base/wait.ts";
import type { ModelChoice, Role, Settings } from "../config/settings.ts";
import { mockModel } from "./mock.ts";
import { type Completion, type Model, ModelError, type ModelRequest } from "./model.ts";
import { type OllamaProbe, probeOllama, RECOMMENDED_MODEL } from "./ollama_host.ts";
import { worstCostUsd } from "./prices.ts";
import { anthropicModel } from "./providers/anthropic.ts";
import { NEEDS_RETENTION } from "./providers/failures.ts";
import { ollamaModel } from "./providers/ollama.ts";
import { DEFAULT_OPENAI_MODEL, openAiModel } from "./providers/openai.ts";
import { parseSpec } from "./spec.ts";

export const NO_MODEL = `This task needs a model, and none was found. Either:
  - install Ollama (https://ollama.com), start it, and run: ollama pull ${RECOMMENDED_MODEL}
  - set ANTHROPIC_API_KEY, or
  - set OPENAI_API_KEY, or OPENAI_BASE_URL and OPENAI_MODEL for a compatible server.
Set variables in your shell, or in the .env file that \`agentcore init\` writes.
To try the interface without a model, add --mock.`;

export const CLAUDE: Record<Role, string> = {
  cheap: "anthropic/claude-haiku-5-5",
  worker: "anthropic/claude-sonnet-5-6",
  auditor: "anthropic/claude-opus-5-6",
};
/** The same price and window as the default auditor. */
const AUDITOR_WITHOUT_RETENTION = "anthropic/claude-opus-5-5";
const OPENERS = { anthropic: anthropicModel, ollama: ollamaModel, openai: openAiModel };

export interface RouterOptions {
  settings: Settings;
  /** The flags --model, --audit-model and --base-url. */
  model?: string;
  auditModel?: string;
  baseUrl?: string;
  localOnly: boolean;
  mock: boolean;
  clock: Clock;
}

export interface Router {
  /** The bare model for a role, or undefined if there is none. Throws `InputError` if the chosen one is not allowed. */
  model(role: Role): Promise<Model | undefined>;
}

/** What to keep aside so that one audit can always be paid for. */
export function holdBackUsd(auditor: Model): number {
  return worstCostUsd(auditor.info, 8_000, 2_000);
}

export async function openModel(choice: ModelChoice, settings: Settings, clock: Clock): Promise<Model> {
  const { provider, id } = parseSpec(choice.model);
  return await OPENERS[provider](id, choice, settings, clock);
}

/** The model, unless the run is local-only and the model is not local. */
export async function ifAllowed(opening: Promise<Model>, localOnly: boolean): Promise<Model | undefined> {
  if (!localOnly) return await opening;
  // A remote provider's missing key is no fault in a run that will not use it.
  const found = await opening.catch((error) => error instanceof InputError ? undefined : Promise.reject(error));
  return found?.info.local ? found : undefined;
}

/** Throws `InputError` for a malformed spec. Nothing is contacted until a role is asked for. */
export function createRouter(options: RouterOptions): Router {
  if (options.mock) {
    const mock = Promise.resolve(mockModel());
    return { model: () => mock };
  }
  const { settings, clock } = options;
  const { anthropic, openai } = settings.providers;
  const localOnly = options.localOnly || settings.local_only;
  const chosen = chosenModels(options);
  const providersChosen = Object.values(chosen).flatMap((choice) => choice ? [parseSpec(choice.model).provider] : []);
  let probe: Promise<OllamaProbe> | undefined;

  const open = memoise((choice: ModelChoice) => openModel(choice, settings, clock));

  /** The models that could take a role, best first. Lazy, so that Ollama is only probed when its turn comes. */
  async function* candidates(role: Role): AsyncGenerator<ModelChoice> {
    if (role === "cheap") yield* await installed();
    if (anthropic.apiKey) yield { model: CLAUDE[role] };
    // A server on which the user has named a model may well not have our default one.
    if ((openai.apiKey || openai.baseUrl) && (openai.model || !providersChosen.includes("openai"))) {
      yield { model: `openai/${openai.model ?? DEFAULT_OPENAI_MODEL}` };
    }
    if (role !== "cheap") yield* await installed();
    yield* [chosen.worker, chosen.cheap].filter((choice) => choice !== undefined);
  }

  async function installed(): Promise<ModelChoice[]> {
    const { models } = await (probe ??= probeOllama(settings, clock));
    const withTools = models.filter(({ tools }) => tools);
    const able = withTools.length > 0 ? withTools : models.filter((model) => model.capabilities.includes("completion"));
    // A far smaller model makes a bad auditor, because it would fail good work.
    const comparable = able.filter(({ parameters, local }) => !local || parameters * 2 >= (able[0]?.parameters ?? 0));
    return comparable.map(({ name }) => ({ model: `ollama/${name}` }));
  }

  async function openChosen(choice: ModelChoice): Promise<Model> {
    const found = await open(choice);
    if (!localOnly || found.info.local) return found;
    throw new InputError(
      `${choice.model} would send content to ${found.info.provider}, but this run is local-only. ` +
        'Choose a local model, or mark your own server with "local: true" in config.yaml.',
    );
  }

  const model = memoise(async (role: Role): Promise<Model | undefined> => {
    // A local-only run ignores a remote model in the settings, but a remote model in a flag is an error.
    const flagged = role === "auditor" ? options.auditModel : options.model ?? options.baseUrl;
    if (chosen[role] && (flagged || !localOnly)) return await openChosen(chosen[role]);
    const configured = chosen[role] && await ifAllowed(open(chosen[role]), localOnly);
    if (configured) return configured;
    const worker = role === "auditor" ? await model("worker") : undefined;
    for await (const choice of candidates(role)) {
      const found = await ifAllowed(open(choice), localOnly);
      if (!found) continue;
      if (choice.model === CLAUDE.auditor) {
        return withoutRetention(found, () => open({ model: AUDITOR_WITHOUT_RETENTION }));
      }
      if (!worker || !isSameModel(found, worker)) return found;
    }
    return worker;
  });

  return { model };
}

/** The models that the user named: flags first, then the settings. */
function chosenModels({ settings, model, auditModel, baseUrl }: RouterOptions): Partial<Record<Role, ModelChoice>> {
  const configured = settings.models;
  const served = model !== undefined ? parseSpec(model).provider : "openai";
  const isServed = (spec: string): boolean => parseSpec(spec).provider === served;
  const named = (spec: string, ofRole?: ModelChoice): ModelChoice => {
    const choice = [ofRole, ...Object.values(configured)].find((choice) => choice?.model === spec) ?? { model: spec };
    // What the settings say about one server, such as that it is local, does not hold for another.
    const moved = isServed(spec) && baseUrl && baseUrl !== choice.base_url;
    return moved ? { ...choice, base_url: baseUrl, local: undefined } : choice;
  };
  const working = (choice: ModelChoice | undefined): ModelChoice | undefined => {
    if (model) return named(model, choice);
    if (!baseUrl) return choice;
    const spec = [choice, configured.worker].find((choice) => choice && isServed(choice.model))?.model;
    return named(spec ?? `openai/${settings.providers.openai.model ?? DEFAULT_OPENAI_MODEL}`);
  };
  return {
    cheap: working(configured.cheap),
    worker: working(configured.worker),
    auditor: auditModel !== undefined ? named(auditModel, configured.auditor) : configured.auditor,
  };
}

/** A default model that gives way to another if the account does not allow the data retention that it needs. */
function withoutRetention(first: Model, openOther: () => Promise<Model>): Model {
  const info = { ...first.info };
  let current = first;
  async function complete(request: ModelRequest): Promise<Completion> {
    const asked = current;
    try {
      return await asked.complete(request);
    } catch (error) {
      if (asked !== first || !(error instanceof ModelError && NEEDS_RETENTION.test(error.message))) throw error;
      current = await openOther();
      Object.assign(info, current.info);
      const message =
        `${first.info.spec} needs data retention, which this account lacks. ${info.spec} takes its place.`;
      // The retry passes the meter again, so that the ledger names the model that answered.
      throw new ModelError("transient", message, { rejected: true, retryAfterMs: 0 });
    }
  }
  return { info, complete };
}

function isSameModel(a: Model, b: Model): boolean {
  return a.info.spec.replace(/:latest$/, "") === b.info.spec.replace(/:latest$/, "");
}

function memoise<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<string, V>();
  return (key) => {
    const text = JSON.stringify(key);
    const value = known.get(text) ?? compute(key);
    known.set(text, value);
    return value;
  };
}
