import { type Row, type Size, span } from "../text/rows.ts";
import type { Editor } from "./editor.ts";

/** An editor behind a prompt sign. */
export function promptRows(editor: Editor, { width, height }: Size, placeholder: string, sign = "›"): Row[] {
  return editor.draw({ width: Math.max(1, width - 4), height }, { placeholder })
    .map((row, index) => [span(index === 0 ? ` ${sign} ` : "   ", "accent", "heading"), ...row]);
}
