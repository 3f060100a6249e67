import type { RunView } from "../protocol/run_view.ts";
import audit from "./prompts/audit.txt" with { type: "text" };
import bare from "./prompts/bare.txt" with { type: "text" };
import classify from "./prompts/classify.txt" with { type: "text" };
import fix from "./prompts/fix.txt" with { type: "text" };
import heal from "./prompts/heal.txt" with { type: "text" };
import matchProject from "./prompts/match_project.txt" with { type: "text" };
import plan from "./prompts/plan.txt" with { type: "text" };
import program from "./prompts/program.txt" with { type: "text" };
import repair from "./prompts/repair.txt" with { type: "text" };
import work from "./prompts/work.txt" with { type: "text" };

/** System prompts hold nothing that changes from run to run, so that providers can cache them. */
export const PROMPTS = { audit, bare, classify, fix, heal, matchProject, plan, program, repair, work };

/** Marks a stranger's text. It cannot close the mark early. */
export function markUntrusted(text: string): string {
  return `<untrusted>\n${text.replace(/<(?=\s*\/?\s*untrusted)/gi, "&lt;")}\n</untrusted>`;
}

/** Marks text about the run as a whole, once any of its nodes has handled a stranger's. */
export function markIfTainted({ nodes }: RunView, text: string): string {
  return [...nodes.values()].some((node) => node.untrusted) ? markUntrusted(text) : text;
}
