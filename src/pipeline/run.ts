/** What every stage is given. Whatever touches the outside world is opened on first use, so a replay opens none of it. */
import { join } from "node:path";
import { findProject } from "../config/find_project.ts";
import { findProfile } from "../config/profiles.ts";
import type { Redactor } from "../config/redact.ts";
import type { Project, Role, SandboxSettings, Settings } from "../config/settings.ts";
import type { Model } from "../models/model.ts";
import { createRouter, type Router } from "../models/router.ts";
import type { LiveOutput } from "../protocol/events.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { User } from "../protocol/user.ts";
import type { Clock } from "../protocol/wait.ts";
import type { Steps } from "../store/steps.ts";
import type { Store } from "../store/store.ts";
import type { Assignment, Report } from "../tools/delegate.ts";
import type { Call } from "../tools/gate.ts";
import type { LiveStream } from "../tools/invoke.ts";
import type { Tools } from "../tools/registry.ts";
import { Retries } from "./retries.ts";
import { Spans } from "./spans.ts";

/** The parts that all runs of a process share. */
export interface Core {
  settings: Settings;
  projects: Project[];
  store: Store;
  tools: Tools;
  redactor: Redactor;
  clock: Clock;
  userOf(id: string): User | undefined;
}

export interface Control {
  signal: AbortSignal;
  /** A person is at hand, so a card is waited for instead of parking the run. */
  attended: boolean;
  onOutput?: (output: LiveOutput) => void;
  /** The run whose sub-agent this is. */
  parent?: Run;
  /** Absent where nothing is really run, as in a replay. */
  delegate?: (parent: Run, call: Call, assignment: Assignment) => Promise<Report>;
}

export interface ModelWish {
  localOnly?: boolean;
  profile?: string;
}

/** How a run, or a part of it, came to fail. */
export interface Failure {
  error: string;
  badInput?: boolean;
}

/** Forks share the folder of their family, since they go on from its outputs and attachments. */
export function runFolder(home: string, family: string): string {
  return join(home, "runs", family);
}

/** The sandbox's private home and packages. */
export function scratchFolder(home: string, { family, id }: RunView): string {
  return join(runFolder(home, family), `scratch-${id}`);
}

export function sandboxSettingsFor({ sandbox }: Settings, request: Pick<RunRequest, "sandbox">): SandboxSettings {
  return { ...sandbox, backend: request.sandbox ?? sandbox.backend };
}

export class Run {
  readonly view: RunView;
  readonly signal: AbortSignal;
  readonly inputs: string;
  readonly retries: Retries;
  readonly spans: Spans;
  readonly #routers = new Map<string, Router>();

  constructor(readonly core: Core, readonly steps: Steps, readonly control: Control) {
    this.view = steps.view;
    this.signal = control.signal;
    this.inputs = join(runFolder(core.settings.home, this.view.family), "inputs");
    this.retries = new Retries(steps);
    this.spans = new Spans(core, steps, control.signal);
  }

  project(): Project | undefined {
    return this.view.project === undefined ? undefined : findProject(this.core.projects, this.view.project);
  }

  isLocalOnly(): boolean {
    return Boolean(this.view.request.localOnly || this.core.settings.local_only || this.project()?.local_only);
  }

  /** A profile's own model takes the place of the cheap one and the worker. */
  async model(role: Role, { localOnly = false, profile }: ModelWish = {}): Promise<Model | undefined> {
    const local = localOnly || this.isLocalOnly();
    const spec = profile === undefined ? undefined : findProfile(this.core.settings, profile).model;
    const key = `${local} ${spec}`;
    const router = this.#routers.get(key) ?? this.#openRouter(local, spec);
    this.#routers.set(key, router);
    return await router.model(role);
  }

  #openRouter(localOnly: boolean, spec?: string): Router {
    const { request } = this.steps.started;
    const { auditModel, mock = false } = request;
    const { model, baseUrl } = spec === undefined ? request : { model: spec, baseUrl: undefined };
    const { settings, clock } = this.core;
    return createRouter({ settings, model, auditModel, baseUrl, localOnly, mock, clock });
  }

  /** The lowest of the caps that apply. `resume --budget` replaces all but the user's own. */
  budgetUsd(): number {
    const asked = this.view.request.budget ?? this.core.settings.budget.per_run;
    const own = this.core.userOf(this.view.user)?.budget?.per_run ?? Infinity;
    return Math.min(own, this.view.budgetUsd ?? Math.min(asked, this.project()?.budget ?? Infinity));
  }

  nodeTimeoutMs(): number {
    return 1000 * (this.project()?.timeout ?? this.view.request.timeout ?? this.core.settings.node_timeout);
  }

  sandboxSettings(): SandboxSettings {
    return sandboxSettingsFor(this.core.settings, this.view.request);
  }

  /** A path for this run's file of that name, which its tools can read. */
  storedFile(name: string): string {
    return `${this.inputs}/${this.view.id}/${name.replaceAll("/", ".")}`;
  }

  /** Redacts text on its way to whoever watches. */
  live(source: LiveOutput["source"], node?: string): LiveStream | undefined {
    const { onOutput } = this.control;
    if (!onOutput) return undefined;
    const stream = this.core.redactor.stream();
    const emit = (text: string): void => void (text && onOutput({ node, source, text }));
    return { push: (text) => emit(stream.push(text)), end: () => emit(stream.end()) };
  }

  notice(text: string, node?: string): Promise<void> {
    return this.steps.append({ type: "notice", text, node });
  }

  /** A digest of a step's input. It is of the redacted form, which is all that an exported trace has. */
  fingerprint(input: unknown): string {
    const text = JSON.stringify(this.core.redactor.value(input));
    let hash = 0x811c9dc5;
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    return (hash >>> 0).toString(36);
  }
}
