import * as z from "zod";
import { defineTool } from "../tool.ts";
import { pathParameter, requireFile, withTarget } from "./target.ts";
import { decodeText, encodeText, encodingOf } from "./text.ts";
import { replaceContent } from "./write.ts";

const MAX_FILE_MB = 100;
const MAX_LISTED_MATCHES = 10;

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace one piece of text in a file. `old` must occur exactly once.",
  parameters: z.strictObject({ path: pathParameter, old: z.string(), new: z.string() }),
  effect: "write",
  run: (args, { workspace, signal }) =>
    withTarget(workspace, "edit", args.path, async (target) => {
      if (requireFile(target).size > MAX_FILE_MB * 2 ** 20) {
        throw target.fail(`it is larger than ${MAX_FILE_MB} MB. Change it with a command or with code.`);
      }
      if (args.old === "") throw target.fail("`old` is empty. Give the text to replace, or use write_file.");
      if (args.old === args.new) throw target.fail("`old` and `new` are the same, so nothing would change.");
      const bytes = await Deno.readFile(target.real, { signal });
      const text = decodeText(bytes);
      if (text === undefined) throw target.fail("it is not UTF-8 or UTF-16 text. Change it with code.");

      const [match, ...others] = findMatches(text, args.old);
      if (!match) throw target.fail(`\`old\` is not in the file. ${hint(text, args.old)}`);
      if (others.length > 0) {
        const lines = new Set([match, ...others].map(({ start }) => lineAt(text, start)));
        throw target.fail(
          `\`old\` occurs more than once (line ${[...lines].join(", ")}). Add the text around the one to replace.`,
        );
      }
      const edited = text.slice(0, match.start) + withLineEndsAt(text, match.start, args) + text.slice(match.end);
      await replaceContent(target, encodeText(edited, encodingOf(bytes)), signal);
      return `Edited ${args.path} at line ${lineAt(text, match.start)}`;
    }),
});

/** Models write LF whatever the file has, so either line end matches both, unless `old` spells out a CR. */
function findMatches(text: string, old: string): { start: number; end: number }[] {
  const searched = old.includes("\r") ? text : text.replaceAll("\r\n", "\n");
  const inText = (offset: number): number => {
    if (searched.length === text.length) return offset;
    let at = 0;
    for (let seen = 0; seen < offset; seen++) at += text.startsWith("\r\n", at) ? 2 : 1;
    return at;
  };
  const matches = [];
  let at = searched.indexOf(old);
  while (at >= 0 && matches.length < MAX_LISTED_MATCHES) {
    matches.push({ start: inText(at), end: inText(at + old.length) });
    at = searched.indexOf(old, at + 1);
  }
  return matches;
}

/** The replacement, with the line ends of the place where it goes, unless the call spells them out. */
function withLineEndsAt(text: string, at: number, args: { old: string; new: string }): string {
  if (args.old.includes("\r")) return args.new;
  const next = text.indexOf("\n", at);
  const lineEnd = next >= 0 ? next : text.lastIndexOf("\n");
  return text[lineEnd - 1] === "\r" ? args.new.replace(/\r?\n/g, "\r\n") : args.new;
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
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
