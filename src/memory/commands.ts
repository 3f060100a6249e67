/** The user's own commands on their memory. */
import { InputError } from "../base/errors.ts";
import { findProject } from "../config/find_project.ts";
import { findEmbedder } from "../models/embed.ts";
import { ModelError } from "../models/model.ts";
import type { Service } from "../run/run.ts";
import { meaningOf, QUERY_CHARS } from "./embedding.ts";
import { forget } from "./forget.ts";
import { type Meaning, search } from "./search.ts";
import { MemoryIndex } from "./search_index.ts";
import { type Kind, projectScope, SECRECY, secrecyOf, type StoredMemory, WHOLE } from "./store.ts";

export interface Remembered {
  id: string;
  kind: Kind;
  text: string;
  /** "everywhere", "project:NAME" or a folder. */
  scope: string;
  shown_to: string;
  /** "user", or a run's id. */
  source: string;
  created_at: string;
  undone: boolean;
}

export interface Filter {
  project?: string;
  kind?: Kind;
}

export interface Searching extends Filter {
  limit: number;
  signal: AbortSignal;
  onNotice(text: string): void;
}

const SHOWN_TO = { [SECRECY.open]: "any model", [SECRECY.local]: "local-only runs", [SECRECY.person]: "no model" };
const PROGRESS_EVERY = 512;

function memoriesOf({ store, user, projects }: Service, { project, kind }: Filter = {}): MemoryIndex {
  const found = project === undefined ? undefined : findProject(projects, project);
  const scopes = found && [projectScope(found.name), found.path];
  return new MemoryIndex(store.database, user.id, { ...WHOLE, scopes, kinds: kind ? [kind] : WHOLE.kinds });
}

function described({ id, kind, text, scope, secrecy, run, at, undone }: StoredMemory): Remembered {
  return {
    id,
    kind,
    text,
    scope: scope || "everywhere",
    shown_to: SHOWN_TO[secrecy as keyof typeof SHOWN_TO],
    source: run ?? "user",
    created_at: new Date(at).toISOString(),
    undone: Boolean(undone),
  };
}

export function addMemory(
  service: Service,
  text: string,
  options: { project?: string; replaces?: string; localOnly?: boolean } = {},
): Remembered {
  const { settings, projects, redactor, clock } = service;
  const project = options.project === undefined ? undefined : findProject(projects, options.project);
  const memories = memoriesOf(service);
  const { id } = memories.addFact({
    text: redactor.text(text),
    scope: projectScope(project?.name),
    secrecy: secrecyOf(Boolean(options.localOnly || settings.local_only || project?.local_only)),
    at: clock.now(),
  }, options.replaces);
  return described(memories.find(id));
}

export function listMemories(service: Service, options: Filter & { limit: number }): Remembered[] {
  return memoriesOf(service, options).list(options.limit).map(described);
}

export async function searchMemories(service: Service, query: string, options: Searching): Promise<Remembered[]> {
  const { settings, clock, redactor } = service;
  const text = redactor.text(query).trim().slice(0, QUERY_CHARS);
  if (!text) throw new InputError("Say what to search for.");
  const memories = memoriesOf(service, options);
  if (memories.count() === 0) return [];

  const { signal, onNotice, limit } = options;
  const onProgress = (done: number): void => void (done % PROGRESS_EVERY || onNotice(`Embedded ${done} memories…`));
  let meaning: Meaning | undefined;
  try {
    const embedder = await findEmbedder(settings, clock);
    if (!embedder) throw new InputError('To search by meaning too, run "ollama pull all-minilm".');
    if (!embedder.info.local) throw new InputError(`${embedder.info.spec} is paid for, so only runs use it.`);
    meaning = await meaningOf(memories, text, { embedder, redactor, signal, most: Infinity, onProgress });
  } catch (error) {
    if (!(error instanceof ModelError || error instanceof InputError)) throw error;
    onNotice(`Searched by words alone. ${error.message}`);
  }
  return search(memories, { text, meaning, limit }).map(described);
}

/** Forgets none of them unless all are there. */
export function forgetMemories(service: Service, ids: string[]): number {
  const memories = memoriesOf(service);
  const found = [...new Set(ids)].map((id) => memories.find(id));
  forget(service.store, memories, found);
  return found.length;
}

export function forgetAllMemories(service: Service, filter: Filter): number {
  const memories = memoriesOf(service, filter);
  const found = memories.list(memories.count());
  forget(service.store, memories, found);
  return found.length;
}
