/** A stored request has a field for every front end and feature. It is parsed here, once, into a task and its options. */
import type { Plan } from "../protocol/plan.ts";
import type { Exchange, RunRequest } from "../protocol/request.ts";

/** What the user handed over with the task. Nothing in it is redacted. */
interface TaskInput {
  /** The task in the user's words. A plan or a command may come with none. */
  text?: string;
  files: string[];
  /** Untrusted text that the task is about, such as a webhook's payload. */
  payload?: string;
  /** The earlier tasks of the same chat. Absent outside a chat. */
  earlier?: Exchange[];
  /** The run that this one follows. */
  after?: string;
  /** What a job's plan may refer to beside its nodes. */
  values?: Record<string, string>;
}

export type Task =
  & TaskInput
  & (
    | { kind: "prompt" }
    | { kind: "command"; command: string }
    | { kind: "swarm"; profiles: string[]; parallel: boolean }
    | { kind: "plan"; plan: Plan }
    | { kind: "job"; plan: Plan } & NonNullable<RunRequest["pinned"]>
    | { kind: "child"; plan: Plan } & NonNullable<RunRequest["delegated"]>
    | { kind: "agent"; plan: Plan; agent: string }
  );

type TaskField = "task" | "plan" | "command" | "swarm" | "strategy" | "pinned" | "delegated" | "agent";
type InputField = "files" | "payload" | "chat" | "after" | "values";
type PolicyField = "audit" | "auditTalk" | "yes" | "selfApproved";

/** The flags that tune any kind of run: its folder, models, limits and aids. */
export type RunOptions = Omit<RunRequest, TaskField | InputField | PolicyField>;

export function taskOf(request: RunRequest): Task {
  const { task: text, files = [], payload, chat, after, values, plan, pinned, delegated, agent, swarm, command } =
    request;
  const input = { text, files, payload, earlier: chat?.earlier, after, values };
  if (plan && agent !== undefined) return { ...input, kind: "agent", plan, agent };
  if (plan && delegated) return { ...input, kind: "child", plan, ...delegated };
  if (plan && pinned) return { ...input, kind: "job", plan, ...pinned };
  if (plan) return { ...input, kind: "plan", plan };
  if (swarm) return { ...input, kind: "swarm", profiles: swarm, parallel: request.strategy === "parallel" };
  return command === undefined ? { ...input, kind: "prompt" } : { ...input, kind: "command", command };
}

/** The plan that came with the task, if one did. */
export function givenPlan(task: Task): Plan | undefined {
  return "plan" in task ? task.plan : undefined;
}

/** Whether anything came with the task that a model needs in order to understand it. */
export function hasMaterial({ earlier, after, files, payload }: Task): boolean {
  return earlier !== undefined || after !== undefined || files.length > 0 || payload !== undefined;
}
