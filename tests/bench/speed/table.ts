/** The results as a Markdown table: medians, with the lowest and highest in brackets. */
import type { Target } from "./targets.ts";
import { type Figures, median, type Trial } from "./trials.ts";

export type Samples = Map<Trial, Figures[]>;

const HEAD = ["Measure", "agentcore", "Beside", "Its figure", "Ratio", "At most", "Target"];

export function table(targets: Target[], samples: Samples): string {
  const rows = targets.map(({ title, unit, ours, beside, theirs, most }) => {
    const figuresOf = (trial: Trial): number[] => samples.get(trial)!.map((figures) => figures[unit]!);
    const our = [title, shown(figuresOf(ours), unit), beside];
    const limit = most.toFixed(2);
    if (!theirs) return [...our, "left out", "", limit, ""];
    const ratio = median(figuresOf(ours)) / median(figuresOf(theirs));
    const verdict = ratio <= most ? "met" : "**short**";
    return [...our, shown(figuresOf(theirs), unit), ratio.toFixed(2), limit, verdict];
  });
  return [HEAD, HEAD.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function shown(figures: number[], unit: string): string {
  const [lowest, highest] = [rounded(Math.min(...figures)), rounded(Math.max(...figures))];
  return `${rounded(median(figures))} ${unit}${lowest === highest ? "" : ` (${lowest}-${highest})`}`;
}

function rounded(figure: number): string {
  return figure.toLocaleString("en-US", figure < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}
