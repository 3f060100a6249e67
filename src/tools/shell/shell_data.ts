/**
 * Puts values into a shell command as data. Each is assigned to a variable before the command, and its placeholder
 * becomes a reference to that variable, so misjudging the quoting could split a value but could not run it.
 */

import { ToolError } from "../../base/errors.ts";
import { shellWord } from "../../base/text.ts";
import { scanShell, SLOT, type Slot, unusedWord } from "./shell_scan.ts";

/** Braces that belong to the shell, a regular expression, awk, git or curl. */
const FOREIGN_BRACES = [
  String.raw`(?<=[$\\{]|\\[pPNx])`,
  String.raw`\{(?:print|printf|next|nextfile|exit|getline)\}`,
  String.raw`(?<=[@^])\{(?:u|upstream|push|commit|tree|tag|blob|object)\}`,
  String.raw`(?<=%)\{\w+\}(?!%)`,
];

/** Matches `{name}` in a project's command. The group is the name. */
export const PARAMETER = new RegExp(String.raw`(?=\{)(?!${FOREIGN_BRACES.join("|")})\{([A-Za-z_]\w*)\}`, "g");

const PLAIN = /^[\w./:@+-]{1,200}$/;
const RESERVED = /^(-.*|if|then|elif|else|fi|for|in|do|done|while|until|case|esac|select|function|coproc|time)$/;
const NUMBER = /^[-+]?\d+(\.\d+)?$/;
const COMPARISON = /^-(eq|ne|lt|le|gt|ge)$/;

/** The names of a project command's parameters, each once. */
export function shellPlaceholders(command: string): string[] {
  return [...new Set([...command.matchAll(PARAMETER)].map((match) => match[1]!))];
}

/** Replaces each match of `placeholder` with its value, as one word, byte for byte. A match with no value stays. */
export function bindShellData(
  command: string,
  placeholder: RegExp,
  valueOf: (match: RegExpExecArray) => string | undefined,
): string {
  if (command.includes("\0")) throw new ToolError("The command holds a NUL character, which no shell can read.");
  const bound: { written: string; value: string }[] = [];
  let template = "";
  let from = 0;
  for (const match of command.matchAll(new RegExp(placeholder.source, placeholder.flags.replace(/g|$/, "g")))) {
    const value = valueOf(match);
    if (value === undefined) continue;
    if (value.includes("\0")) {
      throw new ToolError(`${match[0]} holds a NUL character, which a shell cannot carry. Pass it as a file.`);
    }
    template += `${command.slice(from, match.index)}\0${bound.push({ written: match[0], value }) - 1}\0`;
    from = match.index + match[0].length;
  }
  if (bound.length === 0) return command;

  const slots: Slot[] = [];
  const stem = unusedWord("_data", command);
  const variables = new Map<string, string>();
  const body = scanShell(template + command.slice(from), slots).replace(SLOT, (mark, number, at, text) => {
    const { written, value } = bound[number]!;
    const slot = slots[number]!;
    if (slot.quoting === "comment") return written.replaceAll("\n", " ");
    if (isEvaluated(slot, mark)) return asNumber(value, written);
    if (isScript(slot)) return asScriptWord(value, written);
    if (canInline(value, slot, text[at - 1] ?? " ", text[at + mark.length] ?? " ")) return value;
    if (!variables.has(value)) variables.set(value, stem + (variables.size + 1));
    return refer(variables.get(value)!, slot);
  });
  return [...variables].map(([value, name]) => `${name}=${shellWord(value)}\n`).join("") + body;
}

function refer(variable: string, { quoting }: Slot): string {
  const expansion = `\${${variable}}`;
  if (quoting === "single") return `'"${expansion}"'`;
  if (quoting === "ansi") return `'"${expansion}"$'`;
  return quoting === "none" ? `"${expansion}"` : expansion;
}

/** A plain word reads better in place, unless it could be syntax, join its neighbours or end a here-document. */
function canInline(value: string, { place }: Slot, before: string, after: string): boolean {
  return place !== undefined && PLAIN.test(value) && !RESERVED.test(value) && /[\s"'=/]/.test(before) &&
    /[\s"'/.;|&)]/.test(after);
}

/** In arithmetic, bash runs any command that a variable's text holds, whatever the quotes. */
function isEvaluated({ quoting, place }: Slot, mark: string): boolean {
  if (quoting === "arithmetic") return true;
  if (!place) return false;
  const { words, index } = place;
  const [command = "", option = ""] = words;
  const [previous = "", next = ""] = [words[index - 1], words[index + 1]];
  if (command === "[[") return COMPARISON.test(previous) || COMPARISON.test(next) || previous === "-v";
  if (command === "let" || /^(declare|typeset|local)$/.test(command) && /^-\w*i/.test(option)) return true;
  return /^\w*\[(.*?)\]\+?=/s.exec(words[index]!)?.[1]?.includes(mark) ?? false;
}

function asNumber(value: string, written: string): string {
  if (NUMBER.test(value.trim())) return value.trim();
  throw new ToolError(`${written} is used in shell arithmetic, but its value is not a number.`);
}

/** Whether the word is one that a shell will read again as code. */
function isScript({ place }: Slot): boolean {
  if (!place) return false;
  const { words, index } = place;
  if (words[0] === "eval" || words[0] === "trap") return true;
  const shell = words.slice(Math.max(0, index - 5), index).join(" ");
  return /(^|[ /])(ba|da|z|k)?sh( -\S+( pipefail)?)* -[a-z]*c[a-z]*$/.test(shell);
}

function asScriptWord(value: string, written: string): string {
  if (PLAIN.test(value)) return value;
  throw new ToolError(
    `${written} is inside a script for another shell, which would run its value as code. ` +
      `Pass it as an argument instead: sh -c 'echo "$1"' sh ${written}`,
  );
}
