import { Buffer } from "node:buffer";
import * as z from "zod";
import { lineAt } from "../../base/decode.ts";
import { count } from "../../base/text.ts";
import { containerOf } from "../documents/container.ts";
import { defineTool } from "../tool.ts";
import { decodeFile, encodeFile, encodingParameter } from "./encoding.ts";
import { digestOf } from "./overwrite.ts";
import { pathParameter, readWhole, replaceContent, withTarget } from "./target.ts";

const MAX_LISTED_MATCHES = 10;
const MAX_RESULT_CHARS = 200_000_000;

interface TextMatch {
  start: number;
  end: number;
}

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace text in a file. `old` must occur exactly once, unless `all` is true.",
  parameters: z.strictObject({
    path: pathParameter,
    old: z.string(),
    new: z.string(),
    all: z.boolean().optional(),
    encoding: encodingParameter,
  }),
  effect: "write",
  run: (args, { workspace, signal, knowledgeOf, record }) =>
    withTarget(workspace, "edit", args.path, async (target) => {
      const bytes = await readWhole(target, signal);
      if (args.old === "") throw target.fail("`old` is empty. Give the text to replace, or use write_file.");
      if (args.old === args.new) throw target.fail("`old` and `new` are the same, so nothing would change.");
      if (containerOf(bytes, "")) throw target.fail("it is a document or an archive, not text. Change it with code.");
      const file = await decodeFile(target, bytes, args.encoding ?? knowledgeOf(target.real).encoding);
      const { text, encoding } = file;
      if (encoding && Buffer.compare(await encodeFile(target, bytes, file), bytes) !== 0) {
        throw target.fail(`writing it in ${encoding} would change other bytes too. Change it with code.`);
      }

      const matches = findMatches(text, args.old, args.all === true);
      if (!matches[0]) throw target.fail(`\`old\` is not in the file. ${hint(text, args.old)}`);
      if (matches.length > 1 && !args.all) {
        const lines = [...new Set(matches.map(({ start }) => lineAt(text, start)))].join(", ");
        throw target.fail(
          `\`old\` occurs more than once (line ${lines}). Add the text around the one to replace, or set \`all\`.`,
        );
      }
      if (matches.length * args.new.length > MAX_RESULT_CHARS) throw target.fail("it would grow by more than 200 MB.");
      const edited = await encodeFile(target, bytes, { text: replaced(text, matches, args), encoding });
      await replaceContent(target, edited, signal);
      record({ saw: { path: target.real, digest: digestOf(edited), editOf: digestOf(bytes), encoding } });
      const where = `line ${lineAt(text, matches[0].start)}`;
      return `Edited ${args.path} ${args.all ? `in ${count(matches.length, "place")}, from` : "at"} ${where}`;
    }),
});

/**
 * Models write LF whatever the file has, so either line end matches both, unless `old` spells out a CR.
 * Without `all` it gives the first few, overlapping ones too, since any second one makes the edit ambiguous.
 */
function findMatches(text: string, old: string, all: boolean): TextMatch[] {
  const searched = old.includes("\r") ? text : text.replaceAll("\r\n", "\n");
  let [seen, place] = [0, 0];
  function inText(offset: number): number {
    if (searched.length === text.length) return offset;
    if (offset < seen) [seen, place] = [0, 0];
    for (; seen < offset; seen++) place += text.startsWith("\r\n", place) ? 2 : 1;
    return place;
  }
  const matches = [];
  let at = searched.indexOf(old);
  while (at >= 0 && (all || matches.length < MAX_LISTED_MATCHES)) {
    matches.push({ start: inText(at), end: inText(at + old.length) });
    at = searched.indexOf(old, at + (all ? old.length : 1));
  }
  return matches;
}

/** Each replacement gets the line ends of the place where it goes, unless the call spells them out. */
function replaced(text: string, matches: TextMatch[], args: { old: string; new: string }): string {
  const withCr = args.old.includes("\r") ? args.new : args.new.replace(/\r?\n/g, "\r\n");
  const lastLineEnd = text.lastIndexOf("\n");
  let [result, copied, lineEnd] = ["", 0, -1];
  for (const { start, end } of matches) {
    if (lineEnd < start) lineEnd = start > lastLineEnd ? lastLineEnd : text.indexOf("\n", start);
    result += text.slice(copied, start) + (text[lineEnd - 1] === "\r" ? withCr : args.new);
    copied = end;
  }
  return result + text.slice(copied);
}

/** The usual miss is in spacing or case, so show the place that matches without them. */
function hint(text: string, old: string): string {
  const loosen = (line: string): string => line.replace(/\s+/g, "").toLowerCase();
  const wanted = old.trim().split("\n");
  const opening = loosen(wanted[0]!);
  const lines = text.split(/\r?\n/);
  const at = opening ? lines.findIndex((line) => loosen(line).includes(opening)) : -1;
  if (at < 0) return "Read the file and copy the text exactly.";
  return `Copy it exactly. From line ${at + 1} the file has:\n${
    lines.slice(at, at + wanted.length).join("\n").slice(0, 1000)
  }`;
}
