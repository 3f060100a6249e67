import { oneLine } from "../base/text.ts";
import type { Args } from "../protocol/conversation.ts";
import { titleOf } from "../protocol/run_view.ts";
import type { Run } from "../run/run.ts";
import { hasReadUntrusted } from "../run/untrusted.ts";
import { hasMask } from "../secrets/redact.ts";
import { Memories, SECRECY, secrecyOf } from "./store.ts";

export interface FailedCall {
  user: string;
  workspace: string;
  category: string;
  tool: string;
  /** Without the parts that differ from one time to the next. */
  error: string;
  args: Args;
}

export interface Fix {
  args: Args;
  /** Packages to install first. */
  install?: Args;
}

/**
 * Each fix has a lesson among the user's memories, by which it is found and forgotten. Returns false for a fix that
 * holds a secret, which is not kept. `failed` must be redacted.
 */
export function rememberFix(run: Run, failed: FailedCall, worked: Fix): boolean {
  const { store: { database }, redactor, clock } = run.service;
  const fix = redactor.value(worked);
  if (hasMask(JSON.stringify(fix))) return false;
  // A lesson that may hold untrusted words is put before no planner.
  const untrusted = hasReadUntrusted(run.steps.entries) || !run.policy.trustsTask;
  const secrecy = untrusted ? SECRECY.person : secrecyOf(run.isLocalOnly());
  const lesson = { text: lessonOfFix(titleOf(run.view), failed, fix), secrecy, run: run.view.id, at: clock.now() };

  const { user, workspace, category, tool, error } = failed;
  const args = JSON.stringify(failed.args);
  database.transaction(() => {
    // The new row gets a number of its own, so that the old lesson takes only the old fix with it.
    const { id } = database.get<{ id: number }>(
      `INSERT OR REPLACE INTO fixes (id, user_id, workspace, category, tool, error, args, fix, run_id, at)
       VALUES ((SELECT max(id) + 1 FROM fixes), ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
      ...[user, workspace, category, tool, error, args, JSON.stringify(fix), lesson.run, lesson.at],
    )!;
    const key = JSON.stringify([tool, error, args]);
    new Memories(database, user).put({ ...lesson, kind: "lesson", scope: workspace, key, fix: id });
  });
  return true;
}

/**
 * `exact` fixed this very call before. `similar` fixed the same error in the same place, and may be shown to this run's
 * models. The fix of the same call comes first, then the newest.
 */
export function recallFixes(run: Run, failed: FailedCall): { exact?: Fix; similar: { failed: Args; fix: Fix }[] } {
  const known = run.service.store.database.all<{ args: string; fix: string; exact: number; secrecy: number }>(
    `SELECT args, fix, args = ? AS exact, (SELECT secrecy FROM memories WHERE fix_id = fixes.id) AS secrecy
     FROM fixes WHERE user_id = ? AND workspace = ? AND tool = ? AND error = ?
     ORDER BY exact DESC, at DESC LIMIT 3`,
    ...[JSON.stringify(failed.args), failed.user, failed.workspace, failed.tool, failed.error],
  ).map((row) => ({ ...row, failed: JSON.parse(row.args), fix: JSON.parse(row.fix) }));
  const similar = known.filter(({ secrecy }) => secrecy <= secrecyOf(run.isLocalOnly()));
  // Its arguments will reach the auditor, so a local-only fix is for local-only runs.
  const exact = known.find((one) => one.exact && (one.secrecy !== SECRECY.local || similar.includes(one)));
  return { exact: exact?.fix, similar };
}

function lessonOfFix(task: string, { tool, args, error }: FailedCall, fix: Fix): string {
  const shown = (value: unknown): string => oneLine(JSON.stringify(value), 200);
  const installing = fix.install ? `, after installing ${shown(fix.install)}` : "";
  return `In "${oneLine(task, 100)}", ${tool} ${shown(args)} failed: ${oneLine(error, 150)} ` +
    `What worked was ${shown(fix.args)}${installing}.`;
}
