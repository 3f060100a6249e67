/** The two contexts of the core: `Service` lasts as long as the process, and `Run` as long as one run is worked on. */
import { dirname, join } from "node:path";
import type { Clock } from "../base/wait.ts";
import { findProject } from "../config/find_project.ts";
import { findProfile } from "../config/profiles.ts";
import type { Project } from "../config/projects.ts";
import type { Role, Settings } from "../config/settings.ts";
import type { Model } from "../models/model.ts";
import { createRouter, type Router } from "../models/router.ts";
import type { Ending, LiveOutput, Planned } from "../protocol/events.ts";
import { keys } from "../protocol/keys.ts";
import type { Origin } from "../protocol/plan.ts";
import { resumableOptions, type RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { User } from "../protocol/user.ts";
import type { Redactor } from "../secrets/redact.ts";
import type { Store } from "../store/store.ts";
import type { ToolNeed, Tools } from "../tools/tool.ts";
import { openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { runFolder } from "./folders.ts";
import { isLocalOnlyRun } from "./local_only.ts";
import { type Policy, policyOf } from "./policy.ts";
import { Retries } from "./retries.ts";
import { Spans } from "./spans.ts";
import type { Steps } from "./steps.ts";
import { type RunOptions, type Task, taskOf } from "./task.ts";

/** What all runs of a process share. It is put together in service/service.ts. */
export interface Service extends Disposable {
  settings: Settings;
  projects: Project[];
  store: Store;
  redactor: Redactor;
  clock: Clock;
  /** Who gives the commands. */
  user: User;
  userOf(id: string): User | undefined;
  tools: Tools;
  /** Adds the tools of MCP servers, created tools and agents to `tools`. A command that needs none never pays for that. */
  loadTools(need?: ToolNeed): Promise<void>;
  /** A set of tools for another user, so that nothing that is loaded for one user reaches the next. */
  toolsFor(service: Service, userId: string): Pick<Service, "tools" | "loadTools">;
  /** Lets a feature end an approved run before its plan is executed in full. */
  shortcut(run: Run): Promise<Ending | undefined>;
}

/** What the process that works on a run provides. */
export interface RunControl {
  signal: AbortSignal;
  /** A person is at hand, so the run waits for the answer to a card instead of parking. */
  attended: boolean;
  onOutput?: (output: LiveOutput) => void;
  /** The run whose child this is. */
  parent?: Run;
}

export interface ModelRouting {
  localOnly?: boolean;
  profile?: string;
}

export interface LiveStream {
  push(text: string): void;
  end(): void;
}

/** What every stage is given. Whatever touches the outside world is opened on first use, so a replay opens none of it. */
export class Run {
  readonly task: Task;
  readonly options: RunOptions;
  /** The journal so far, folded and redacted. */
  readonly view: RunView;
  readonly signal: AbortSignal;
  /** The folder of attachments and large outputs, which the run's tools can read. Follow-ups share it. */
  readonly inputs: string;
  readonly retries: Retries;
  readonly spans: Spans;
  readonly #request: RunRequest;
  readonly #policies = new Map<Origin | undefined, Policy>();
  readonly #routers = new Map<string, Router>();
  readonly #workspaces = new Map<boolean, Promise<Workspace>>();
  readonly #kept = new Map<string, Promise<AsyncDisposable>>();

  constructor(readonly service: Service, readonly steps: Steps, readonly control: RunControl) {
    this.view = steps.view;
    this.signal = control.signal;
    // The first event has the request with its secrets, and the view has what later commands added to it.
    this.#request = { ...steps.started.request, ...resumableOptions(this.view.request) };
    this.task = taskOf(this.#request);
    this.options = this.#request;
    this.inputs = join(runFolder(service.settings.home, (this.view.firstRun ?? this.view).family), "inputs");
    this.retries = new Retries(steps);
    this.spans = new Spans(service, steps, control.signal);
  }

  get policy(): Policy {
    return this.policyFor(this.view.planned?.origin);
  }

  /** The policy that the run would have with a plan of this origin. */
  policyFor(origin: Origin | undefined): Policy {
    return this.#policies.getOrInsertComputed(origin, () => policyOf(this.#request, origin));
  }

  /** The plan and its grant, with nothing redacted. Only the stages after the plan may ask. */
  get planned(): Planned {
    const planned = this.steps.taken(keys.plan);
    if (!planned) throw new Error(`Run ${this.view.id} has no plan yet`);
    // The view's grant has what a person has added since.
    return { ...planned, grant: this.view.planned?.grant ?? planned.grant };
  }

  /** Whether the task was judged too hard for the cheap model. */
  get isHard(): boolean {
    return this.steps.peek(keys.classify)?.hard === true;
  }

  project(): Project | undefined {
    return this.view.project === undefined ? undefined : findProject(this.service.projects, this.view.project);
  }

  /** The task was matched to a project in another folder, which the user must see before anything runs there. */
  wasMoved(): boolean {
    const { project, workspace, cwd } = this.options;
    return this.view.project !== undefined && project === undefined && this.view.workspace !== (workspace ?? cwd);
  }

  /** The workspace as the file tools may use it. Before the run has a plan, that leaves out .git. */
  workspace(): Promise<Workspace> {
    const git = this.view.planned?.grant.git === true;
    const reach = { home: this.service.settings.home, readable: [this.inputs], git };
    return this.#workspaces.getOrInsertComputed(git, () => openWorkspace(this.view.workspace, reach));
  }

  isLocalOnly(): boolean {
    return isLocalOnlyRun(this.service, this.view);
  }

  /** A profile's own model takes the place of the cheap one and the worker. */
  async model(role: Role, routing: ModelRouting = {}): Promise<Model | undefined> {
    const { settings, clock } = this.service;
    const localOnly = routing.localOnly || this.isLocalOnly();
    const spec = routing.profile === undefined ? undefined : findProfile(settings, routing.profile).model;
    const { auditModel, mock = false } = this.options;
    const { model, baseUrl } = spec === undefined ? this.options : { model: spec, baseUrl: undefined };
    const open = (): Router => createRouter({ settings, model, auditModel, baseUrl, localOnly, mock, clock });
    return await this.#routers.getOrInsertComputed(`${localOnly} ${spec}`, open).model(role);
  }

  /** The time for one command or one model call. */
  nodeTimeoutMs(): number {
    return 1000 * (this.project()?.timeout ?? this.options.timeout ?? this.service.settings.node_timeout);
  }

  /** Opens something on the first call that names it, and keeps it until `close`. */
  keep<T extends AsyncDisposable>(name: string, open: () => Promise<T>): Promise<T> {
    return this.#kept.getOrInsertComputed(name, open) as Promise<T>;
  }

  /** Ends the sandbox, the MCP servers and whatever else was kept. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#kept.values()].map(async (opening) => (await opening)[Symbol.asyncDispose]()));
    this.#kept.clear();
  }

  /** A path for this run's file of that name, which its tools can read. */
  storedFile(name: string): string {
    return `${this.inputs}/${this.view.id}/${name.replaceAll("/", ".")}`;
  }

  /** Returns the path. The file appears whole, since a parallel node may be reading it. */
  storeText(name: string, text: string): string {
    const path = this.storedFile(name);
    Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(`${path}.new`, text, { mode: 0o600 });
    Deno.renameSync(`${path}.new`, path);
    return path;
  }

  /** Redacts text on its way to whoever watches. Returns nothing if nobody does. */
  live(source: LiveOutput["source"], node?: string, aside = false): LiveStream | undefined {
    const { onOutput } = this.control;
    if (!onOutput) return undefined;
    const stream = this.service.redactor.stream();
    const emit = (text: string): void => void (text && onOutput({ node, source, text, ...aside && { aside } }));
    return { push: (text) => emit(stream.push(text)), end: () => emit(stream.end()) };
  }

  notice(text: string, node?: string): Promise<void> {
    return this.steps.append({ type: "notice", text, node });
  }

  /** A digest of a step's input. It is of the redacted form, which is all that an exported trace has. */
  fingerprint(input: unknown): string {
    const text = JSON.stringify(this.service.redactor.value(input));
    let hash = 0x811c9dc5;
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    return (hash >>> 0).toString(36);
  }
}
