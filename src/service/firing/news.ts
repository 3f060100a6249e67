import { diffLines } from "diff";
import { watchedNodes } from "../../pipeline/change.ts";
import type { RunView } from "../../protocol/run_view.ts";

const DIFF_MS = 200;

/** The lines that differ, if the answer is a tool's output. A model's answer is its own account of what is new. */
export function changedLines({ planned, nodes, stop, request }: RunView): string | undefined {
  const [before, now] = [request.pinned?.unlessUnchanged?.answer, stop?.answer];
  const answering = [...nodes.values()].at(-1)?.node;
  if (before === undefined || now === undefined) return undefined;
  if (!watchedNodes(planned?.plan.nodes ?? []).some((node) => node === answering)) return undefined;

  const parts = diffLines(before && `${before}\n`, now && `${now}\n`, { timeout: DIFF_MS }) ?? [];
  const lines = parts.filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) => value.split("\n").slice(0, -1).map((line) => `${added ? "+" : "-"} ${line}`));
  return lines.length > 0 ? ["```diff", ...lines, "```"].join("\n") : undefined;
}
