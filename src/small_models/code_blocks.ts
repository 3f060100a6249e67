export interface CodeBlock {
  /** Absent for one that names no language, or one that cannot run here. */
  language?: "python" | "typescript";
  code: string;
  /** The last line of text before it. */
  lead: string;
}

const FENCED = /^[ \t]*(`{3,})[ \t]*([\w+-]*)[^\n`]*\n([^]*?)^[ \t]*\1[ \t]*$/gm;

export function codeBlocksIn(text: string): CodeBlock[] {
  return [...text.matchAll(FENCED)].map(({ 2: label = "", 3: code = "", index }) => ({
    language: /^py(thon3?)?$/i.test(label)
      ? "python"
      : /^([jt]s|(java|type)script)$/i.test(label)
      ? "typescript"
      : undefined,
    code,
    lead: text.slice(0, index).trimEnd().split("\n").at(-1) ?? "",
  }));
}
