/** The user's own commands on their memory. */
import { findProject } from "../config/find_project.ts";
import { meaningOf, QUERY_CHARS } from "../memory/embedding.ts";
import { addFact, findMemory } from "../memory/facts.ts";
import { secrecyOf } from "../memory/of_run.ts";
import { type Meaning, search } from "../memory/search.ts";
import { findEmbedder } from "../models/embed.ts";
import { ModelError } from "../models/model.ts";
import { InputError } from "../protocol/errors.ts";
import {
  EVERYWHERE,
  type Kind,
  KINDS,
  Memories,
  projectScope,
  SECRECY,
  type StoredMemory,
  type View,
  WHOLE,
} from "../store/memories.ts";
import type { Service } from "./service.ts";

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

const memoriesOf = ({ store, user }: Service): Memories => new Memories(store.database, user.id);

function viewFor({ projects }: Service, { project, kind }: Filter): View {
  const found = project === undefined ? undefined : findProject(projects, project);
  return { ...WHOLE, scopes: found && [projectScope(found.name), found.path], kinds: kind ? [kind] : KINDS };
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
  const { id } = addFact(memories, WHOLE, {
    text: redactor.text(text),
    scope: project ? projectScope(project.name) : EVERYWHERE,
    secrecy: secrecyOf(Boolean(options.localOnly || settings.local_only || project?.local_only)),
    at: clock.now(),
  }, options.replaces);
  return described(findMemory(memories, id, WHOLE));
}

export function listMemories(service: Service, options: Filter & { limit: number }): Remembered[] {
  return memoriesOf(service).list(viewFor(service, options), options.limit).map(described);
}

export async function searchMemories(service: Service, query: string, options: Searching): Promise<Remembered[]> {
  const text = service.redactor.text(query).trim().slice(0, QUERY_CHARS);
  if (!text) throw new InputError("Say what to search for.");
  const [memories, view] = [memoriesOf(service), viewFor(service, options)];
  if (memories.count(view) === 0) return [];
  const meaning = await tryToEmbed(service, view, text, options);
  return search(memories, view, { text, meaning, limit: options.limit }).map(described);
}

async function tryToEmbed(
  service: Service,
  view: View,
  text: string,
  { signal, onNotice }: Searching,
): Promise<Meaning | undefined> {
  const { settings, clock, redactor } = service;
  const without = (reason: string): undefined => void onNotice(`Searched by words alone. ${reason}`);
  const onProgress = (done: number): void => void (done % PROGRESS_EVERY || onNotice(`Embedded ${done} memories…`));
  try {
    const embedder = await findEmbedder(settings, clock);
    if (!embedder) return without('To search by meaning too, run "ollama pull all-minilm".');
    if (!embedder.info.local) return without(`${embedder.info.spec} is paid for, so only runs use it.`);
    return await meaningOf(memoriesOf(service), view, text, { embedder, redactor, signal, most: Infinity, onProgress });
  } catch (error) {
    if (error instanceof ModelError || error instanceof InputError) return without(error.message);
    throw error;
  }
}

/** Forgets none of them unless all are there. */
export function forgetMemories(service: Service, ids: string[]): number {
  const memories = memoriesOf(service);
  const found = [...new Set(ids)].map((id) => findMemory(memories, id, WHOLE));
  for (const { id } of found) memories.forget(id);
  return found.length;
}

export function forgetAllMemories(service: Service, filter: Filter): number {
  return memoriesOf(service).forgetAll(viewFor(service, filter));
}
