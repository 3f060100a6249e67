import { lessonOfRepair, secrecyOf, summaryOf, withoutAnswer } from "../memory/of_run.ts";
import { titleOf } from "../protocol/run_view.ts";
import { oneLine } from "../protocol/text.ts";
import { Memories, projectScope } from "../store/memories.ts";
import type { Steps } from "../store/steps.ts";
import { isTainted } from "../tools/gate.ts";
import type { Service } from "./service.ts";

/** Called each time a run stops. A task's latest summary and lesson take the place of its earlier ones. */
export function learnFromRun({ settings, projects, store, clock }: Service, steps: Steps): void {
  const { view, entries } = steps;
  const { request } = view;
  const routine = request.delegated || request.agent || request.pinned || request.mock ||
    view.planned?.origin === "rule";
  if (view.status !== "done" || settings.memory_tokens === 0 || routine || isTainted(steps)) return;

  const scope = view.project === undefined ? view.workspace : projectScope(view.project);
  const project = projects.find(({ name }) => projectScope(name) === scope);
  const secrecy = secrecyOf(Boolean(request.localOnly || settings.local_only || project?.local_only));
  const common = { scope, secrecy, key: oneLine(titleOf(view), 300), run: view.id, at: clock.now() };
  const memories = new Memories(store.database, view.user);
  const lesson = lessonOfRepair(view, entries);
  if (lesson) memories.put({ ...common, kind: "lesson", text: lesson });

  // A summary that repeats a fact would keep it alive once it is corrected or forgotten.
  if (entries.some((entry) => entry.type === "tool.started" && ["remember", "recall"].includes(entry.tool))) return;
  const summary = summaryOf(view, entries);
  const toldFacts = view.recalled.some(({ kind }) => kind === "fact");
  memories.put({ ...common, kind: "summary", text: toldFacts ? withoutAnswer(summary) : summary });
}
