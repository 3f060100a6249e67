/** Turns text into the yaml package's tree, or into an error of our own wording: the package's can quote a secret. */

import { Composer, type CST, type Document, type ErrorCode, Lexer, Parser, type YAMLError } from "yaml";
import { lineAt } from "../base/decode.ts";
import { MAX_DEPTH } from "../base/json.ts";

export const TOO_DEEP = `The nesting is deeper than the limit of ${MAX_DEPTH} levels.`;
export const QUOTE_IT = "Put the whole value in quotes.";
const MAX_ENTRIES = 10_000;
const TOO_LONG = "There are too many nodes or entries here: the limit is 10,000.";
/** The package needs about 400 bytes for each. This is enough for a plan of 10,000 plain nodes. */
const MAX_LEXEMES = 350_000;
const TOO_BIG = "This is more than the limit of 350,000 words, signs and line ends for YAML. Put long data in a file.";
const NO_BREAK_SPACE = "This line has a no-break space where YAML needs an ordinary one.";
const NOT_A_PAIR = 'Expected "key: value", with a space after the colon.';
const NOT_YAML =
  "This is not valid YAML. Check the indentation, and quote any text that starts with a quote or a bracket.";

export type Fail = (offset: number, problem: string) => never;

const PROBLEMS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "YAML does not allow a tab as indentation. Use spaces.",
  BAD_INDENT: "The indentation is uneven, or a bracket is not closed.",
  BLOCK_AS_IMPLICIT_KEY: 'A value that holds ": " needs quotes; or else this line or the next is indented too far.',
  MULTILINE_IMPLICIT_KEY: NOT_A_PAIR,
  BAD_DQ_ESCAPE: "In double quotes a backslash starts an escape. Write it twice, or use single quotes.",
  BAD_SCALAR_START: `A value cannot start with this character. ${QUOTE_IT}`,
  TAG_RESOLVE_FAILED: `A value cannot start with "!". ${QUOTE_IT}`,
  NON_STRING_KEY: `A value that starts with "{{" is read as a map. ${QUOTE_IT}`,
  BAD_ALIAS: `A value cannot start with "*" or "&". ${QUOTE_IT}`,
};

/** What comes along with text copied from a page or a chat. YAML would take each for part of a key. */
const PASTED: [RegExp, string][] = [
  [/^\s*```/, "This is a Markdown code fence. Remove the lines of backticks."],
  [/^\s*\/[/*]/, 'Start a comment with "#" instead.'],
  [/^(?:[\w-]+:|-)?\u00a0/m, NO_BREAK_SPACE],
];

export function parseSyntax(text: string, fail: Fail): Document.Parsed | undefined {
  for (const [pattern, problem] of PASTED) {
    const found = pattern.exec(text);
    if (found) fail(found.index + found[0].length, problem);
  }
  const composer = new Composer({
    merge: true,
    stringKeys: true,
    // Otherwise a tag such as `!!set` would give a value that JSON cannot hold.
    resolveKnownTags: false,
    // The package's own check for duplicate keys is quadratic.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "silent",
  });
  const documents = [...composer.compose(tokenize(text, fail))];
  for (const { errors: [error] } of documents) if (error) fail(...explain(error, text));
  const [first, second] = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
  if (second) fail(second.range[0], 'Only one YAML document is allowed. Remove the "---".');
  return first;
}

/** Watches the depth while parsing, since composing the tree is recursive. */
function* tokenize(text: string, fail: Fail): Generator<CST.Token> {
  const parser = new Parser();
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // A bracket opens a whole collection, and a block of text is split into its lines.
    lexemes += lexeme === "[" || lexeme === "{" ? 3 : lexeme.length > 1 ? lineAt(lexeme, lexeme.length) : 1;
    if (lexemes > MAX_LEXEMES) fail(parser.offset, TOO_BIG);
    for (const token of parser.next(lexeme)) {
      if (token.type === "error") fail(token.offset, NOT_YAML);
      yield token;
    }
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > MAX_DEPTH + 2) fail(parser.offset, TOO_DEEP);
    // Parsing is slow, so a plan with far too many nodes is not read to its end. A trailing comment counts as an item.
    const [, root, section] = parser.stack;
    for (const outer of [root, section]) {
      if (outer && "items" in outer && outer.items.length > MAX_ENTRIES + 2) fail(outer.offset, TOO_LONG);
    }
    const top = parser.stack.at(-1);
    if (top?.type === "double-quoted-scalar" || top?.type === "single-quoted-scalar") {
      // The package would report it at the end of the text.
      if (top.source.length < 2 || top.source.at(-1) !== top.source[0]) fail(top.offset, "This quote is never closed.");
    }
  }
  yield* parser.end();
}

function explain({ code, message, pos: [offset] }: YAMLError, text: string): [offset: number, problem: string] {
  if (/^ *(- )?[\w-]*:?\u00a0/.test(text.slice(text.lastIndexOf("\n", offset) + 1))) return [offset, NO_BREAK_SPACE];
  // These messages name the missing character and quote nothing.
  const missing = code === "MISSING_CHAR" ? message.startsWith("Implicit") ? NOT_A_PAIR : `${message}.` : undefined;
  return [Math.min(offset, text.trimEnd().length), missing ?? PROBLEMS[code] ?? NOT_YAML];
}
