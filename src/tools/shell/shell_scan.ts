/** Reads just enough of a shell command to tell how each of its slots is quoted. */

import { ToolError } from "../../base/errors.ts";

/** A slot is its number between two NULs, which no command can hold. */
export const SLOT = new RegExp(String.raw`\0(\d+)\0`, "g");

export interface Slot {
  quoting: "none" | "single" | "ansi" | "double" | "here-document" | "comment" | "arithmetic";
  /** The simple command that the slot is part of, and the index of its word there. */
  place?: { words: string[]; index: number };
}

interface HereDocument {
  delimiter: string;
  stripsTabs: boolean;
  /** Where the delimiter is written, if it is quoted. */
  quoted?: [start: number, end: number];
}

const MAX_DEPTH = 100;
const WORD_END = " \t\n;&|<>()";
const KEYWORD = /^(if|then|elif|else|while|until|do|time|!|\{)$/;

/** Fills in `slots`, and returns an equivalent command in which a variable can be expanded at each of them. */
export function scanShell(command: string, slots: Slot[]): string {
  return new Scanner(command, slots, 0).rewrite("commands");
}

class Scanner {
  #at = 0;
  #place: Slot["place"];
  #pending: HereDocument[] = [];
  readonly #edits: [start: number, end: number, text: string][] = [];

  constructor(private readonly text: string, private readonly slots: Slot[], private depth: number) {}

  rewrite(content: "commands" | "here-document"): string {
    if (content === "commands") this.#readCommands("");
    else this.#readUntil("", content);
    let result = "";
    let from = 0;
    for (const [start, end, text] of this.#edits.sort(([a], [b]) => a - b)) {
      result += this.text.slice(from, start) + text;
      from = end;
    }
    return result + this.text.slice(from);
  }

  #readCommands(closer: string): void {
    this.#descend();
    const outer = this.#place;
    let words: string[] = [];
    let openCases = 0;
    while (this.#at < this.text.length) {
      const start = this.#at;
      // Inside `case`, a bracket ends a pattern.
      if (closer && openCases === 0 && this.#take(closer)) break;
      if (this.#match(/[ \t]+|\\\n|<<<|[<>]&/y)) continue;
      if (this.#match(/#[^\n]*/y)) this.#mark(this.text.slice(start, this.#at), "comment");
      else if (this.#take("<<")) this.#readDelimiter();
      else if (this.#match(/[<>]/y)) continue;
      else if (this.#take("((")) this.#readArithmetic("(", ")", 2);
      else if (this.#take("(")) this.#readCommands(")");
      else if (this.#match(/[\n;&|)]/y)) {
        if (this.text[start] === "\n") this.#pending.splice(0).forEach((document) => this.#readBody(document));
        if (words[0] !== "[[" || words.includes("]]")) words = [];
      } else {
        this.#place = { words, index: words.length };
        while (this.#at < this.text.length && !WORD_END.includes(this.text[this.#at]!)) this.#readPart("none");
        const word = this.text.slice(start, this.#at);
        if (words.length === 0 && word === "case") openCases++;
        if (words.length === 0 && word === "esac") openCases--;
        if (words.length > 0 || !KEYWORD.test(word)) words.push(word);
      }
    }
    this.#place = outer;
    this.depth--;
  }

  #readUntil(closer: string, quoting: Slot["quoting"], quotesNest = quoting === "none"): void {
    while (this.#at < this.text.length && !(closer && this.#take(closer))) this.#readPart(quoting, quotesNest);
  }

  /** Reads one slot, escape, quotation, expansion or ordinary character. */
  #readPart(quoting: Slot["quoting"], quotesNest = quoting === "none"): void {
    const start = this.#at;
    const character = this.text[this.#at++];
    const beforeSlot = this.text[this.#at] === "\0";
    if (character === "\0") {
      this.#at = this.text.indexOf("\0", this.#at) + 1;
      this.#mark(this.text.slice(start, this.#at), quoting);
    } else if (quoting === "single") return;
    else if (character === "\\") {
      // Before the placeholder's brace it meant nothing, or itself. It must not escape what replaces the slot.
      if (beforeSlot) this.#edits.push([start, this.#at, quoting === "none" ? "" : "\\\\"]);
      else this.#at++;
    } else if (quoting === "ansi") return;
    else if (character === "$" && beforeSlot) this.#edits.push([start, this.#at, "\\$"]);
    else if (character === "$") this.#readDollar(quoting, quotesNest);
    else if (character === "`") this.#readBackticks(quoting);
    else if (character === "'" && quotesNest) this.#readUntil("'", "single");
    else if (character === '"' && quotesNest) this.#readUntil('"', "double");
  }

  #readDollar(quoting: Slot["quoting"], quotesNest: boolean): void {
    this.#descend();
    if (this.#take("((")) this.#readArithmetic("(", ")", 2);
    else if (this.#take("[")) this.#readArithmetic("[", "]", 1);
    else if (this.#take("(")) this.#readCommands(")");
    else if (this.#take("{")) this.#readParameter(quoting);
    else if (quotesNest && this.#take("'")) this.#readUntil("'", "ansi");
    else this.#take("$");
    this.depth--;
  }

  #readParameter(quoting: Slot["quoting"]): void {
    this.#match(/[#!]?(\w+|[@*#?$!-])/y);
    if (this.#take("[")) this.#readArithmetic("[", "]", 1);
    const operator = this.#match(/:?[-=+?]|[#%/^,]/y);
    // What is left without one is a substring's offset and length.
    if (!operator || quoting === "arithmetic") return this.#readUntil("}", "arithmetic");
    if (quoting === "none" || /[#%/^,]/.test(operator)) return this.#readUntil("}", "none");
    // In the default of "${name:-default}", double quotes nest but single quotes are ordinary characters.
    while (this.#at < this.text.length && !this.#take("}")) {
      if (this.#take('"')) this.#readUntil('"', "double");
      else this.#readPart(quoting);
    }
  }

  #readArithmetic(opener: string, closer: string, open: number): void {
    while (open > 0 && this.#at < this.text.length) {
      if (this.#take(opener)) open++;
      else if (this.#take(closer)) open--;
      else this.#readPart("arithmetic");
    }
  }

  /** The shell takes one layer of backslashes off what is between backticks, and then reads it as a command. */
  #readBackticks(quoting: Slot["quoting"]): void {
    const start = this.#at;
    const written = this.#match(/[^`\\]*(\\[^][^`\\]*)*/y) ?? "";
    if (written.includes("\0")) {
      const inner = written.replace(quoting === "double" ? /\\([$`\\"])/g : /\\([$`\\])/g, "$1");
      const rewritten = new Scanner(inner, this.slots, this.depth).rewrite("commands");
      if (rewritten !== inner) this.#edits.push([start, this.#at, rewritten.replace(/[`\\]/g, "\\$&")]);
    }
    this.#take("`");
  }

  #readDelimiter(): void {
    const stripsTabs = this.#take("-");
    this.#match(/[ \t]+/y);
    const start = this.#at;
    const written = this.#match(/('[^']*'|"[^"]*"|\\.|[^\s;&|<>()])+/y) ?? "";
    if (written.includes("\0")) throw new ToolError("A placeholder cannot be a here-document's delimiter. Use EOF.");
    const delimiter = written.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
    this.#pending.push({ delimiter, stripsTabs, quoted: delimiter === written ? undefined : [start, this.#at] });
  }

  #readBody({ delimiter, stripsTabs, quoted }: HereDocument): void {
    const start = this.#at;
    const lastLine = new RegExp(`(?<=\\n)${stripsTabs ? "\\t*" : ""}${RegExp.escape(delimiter)}(?=\\n|$)|$`, "g");
    lastLine.lastIndex = start;
    const end = lastLine.exec(this.text)!.index;
    const body = this.text.slice(start, end);
    this.#at = lastLine.lastIndex;
    if (body.includes("\0") && quoted) {
      // Nothing expands in a quoted here-document, so it becomes an unquoted one with everything else escaped.
      const escaped = body.replace(/[$`\\]/g, "\\$&").replace(/(?<!\n)$/, "\n");
      const plain = /^\w+$/.test(delimiter) ? delimiter : unusedWord("END", body);
      this.#mark(body, "here-document");
      this.#edits.push([...quoted, plain], [start, this.#at, escaped + plain]);
    } else if (body.includes("\0")) {
      this.#edits.push([start, end, new Scanner(body, this.slots, this.depth).rewrite("here-document")]);
    }
    this.#take("\n");
  }

  #mark(text: string, quoting: Slot["quoting"]): void {
    const place = quoting === "here-document" ? undefined : this.#place;
    for (const [, number] of text.matchAll(SLOT)) this.slots[Number(number)] = { quoting, place };
  }

  #descend(): void {
    // Each `$(` descends twice.
    if (++this.depth > 2 * MAX_DEPTH) throw new ToolError(`The command nests past the limit of ${MAX_DEPTH} levels.`);
  }

  #take(expected: string): boolean {
    const found = this.text.startsWith(expected, this.#at);
    if (found) this.#at += expected.length;
    return found;
  }

  #match(sticky: RegExp): string | undefined {
    sticky.lastIndex = this.#at;
    const found = sticky.exec(this.text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }
}

/** `stem`, with as many underscores as it takes not to occur in `text`. */
export function unusedWord(stem: string, text: string): string {
  let word = stem;
  while (text.includes(word)) word += "_".repeat(word.length);
  return word;
}
