/** Reading runs and what they cost. */
import type { Plan } from "../protocol/plan.ts";

export * from "../lifecycle/queries.ts";
export { exportTrace, parseTrace } from "../lifecycle/trace.ts";

/** The plan as the text of a plan file. The import is lazy because it loads the YAML library. */
export async function planFileText(plan: Plan): Promise<string> {
  return (await import("../pipeline/plan/plan_file.ts")).formatPlan(plan);
}
