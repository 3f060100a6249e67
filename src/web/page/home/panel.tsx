import type { ComponentProps, ReactNode } from "react";
import type { Tone } from "../../../protocol/describe_entry.ts";
import { Problem } from "../parts.tsx";

interface PanelProps extends ComponentProps<"section"> {
  title: string;
  /** Shown beside the title, in the colour of `tone`, unless it is 0. */
  total?: number;
  tone?: Tone;
  error?: string;
}

export function Panel({ title, total, tone, error, children, className = "", ...section }: PanelProps): ReactNode {
  return (
    <section {...section} className={`panel ${className}`} aria-label={title}>
      <h2>{title} {total ? <span className={`badge ${tone}`}>{total}</span> : null}</h2>
      <Problem text={error} />
      {children}
    </section>
  );
}
