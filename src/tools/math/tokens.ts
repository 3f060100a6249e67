import { ToolError } from "../../base/errors.ts";

/** The text is not arithmetic, as opposed to arithmetic that has no answer. */
export class NotationError extends ToolError {}

/** Other ways to write a token, from prose, typography and programming languages. */
const SPELLINGS: [RegExp, string][] = [
  [/\bmath\.(?=[a-z])|[$€£]|=\s*$/g, ""],
  [/\*\*|\bto the power of\b/g, "^"],
  [/[×·]|\btimes\b|\bmultiplied by\b|(?<=[\d\s)])x(?= ?[\d(])(?<!\b0x)/g, "*"],
  [/÷|\bdivided by\b/g, "/"],
  [/[−–]|\bminus\b/g, "-"],
  [/\bplus\b/g, "+"],
  [/²|\bsquared\b/g, "^2"],
  [/³|\bcubed\b/g, "^3"],
  [/\bpercent\b/g, "%"],
  [/\bmodulo\b|(?<=\s)%(?= ?-\d)/g, "mod"],
  [/√|\b(the )?square root of\b/g, " sqrt "],
  [/°|\bdegrees\b(?!\()/g, " deg "],
  [/π/g, " pi "],
  [/\b(avg|average)\b/g, "mean"],
  [/\b(stdev|stddev)\b/g, "std"],
  [/\b(comb|ncr)\b/g, "combinations"],
];

const GROUPED = /[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)(?:\.\d+)?/y;
const TOKEN = /0x[\da-f]+|0b[01]+|0o[0-7]+|(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]\w*|\/\/|!!|\S/gu;

export function tokenize(expression: string): string[] {
  const text = SPELLINGS.reduce((text, [from, to]) => text.replace(from, to), expression.toLowerCase());
  const spacesItsLists = text.includes(", ");
  const tokens: string[] = [];
  /** For each open bracket, whether commas separate values there. */
  const lists: boolean[] = [];
  const pattern = new RegExp(TOKEN);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    let [token] = match;
    if (token === "(" || token === "[") lists.push(token === "[" || /^[a-z]/.test(tokens.at(-1) ?? ""));
    if (token === ")" || token === "]") lists.pop();
    GROUPED.lastIndex = match.index;
    const grouped = text[match.index - 1] === "," ? undefined : GROUPED.exec(text)?.[0];
    if (grouped && !lists.at(-1)) {
      token = grouped.replaceAll(",", "");
      pattern.lastIndex = GROUPED.lastIndex;
    } else if (grouped && (spacesItsLists || grouped.includes(",0"))) {
      throw new NotationError(`Is ${grouped} one number or several? In a function, leave out thousands separators`);
    }
    tokens.push(token);
  }
  return tokens;
}
