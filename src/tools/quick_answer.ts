/** Recognises the tasks that need no model. A miss costs one model call and a false hit a wrong answer, so doubt is a miss. */

import type { Args } from "../protocol/conversation.ts";

type QuickCall = { tool: string; args: Args };

const MAX_TASK_CHARS = 300;
const REQUEST = /^(?:what is|what['’]?s|how much is|calculate|compute|evaluate|work out|convert):? /i;

const VALUE = String.raw`(?<value>-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|-?\.\d+|\d+/\d+)`;
const unit = (name: string): string => String.raw`(?<${name}>[\p{L}°][\p{L}°²³/^23. -]{0,30}?)`;
const CONVERSIONS = [
  `^${VALUE} ?${unit("from")} (?:to|in|into|as) ${unit("to")}$`,
  `^how many ${unit("to")} (?:(?:are |is )?(?:there )?in|is|are|makes?) (?:${VALUE} ?|an? |one )${unit("from")}$`,
];

/** The only words that arithmetic may hold. `log` is missing because people disagree about its base. */
const WORDS = new RegExp(
  String.raw`(?<![a-z])(?:plus|minus|times|x|(?:multiplied|divided) by|to the power of|squared|cubed|mod|modulo|` +
    String.raw`(?:the )?square root of|(?<=% ?|percent )of|percent|sqrt|cbrt|abs|round|floor|ceil|factorial|` +
    String.raw`gcd|lcm|min|max|sum|mean|median|ln|log10|log2|exp|sin|cos|tan|deg|degrees|pi)(?![a-z])`,
  "gi",
);

/** Digits and dashes that mean something else: dates, telephone numbers, spans of years, idioms. */
const LOOKALIKES = [
  /(?<![\d.])\d+([-/–])\d+\1\d+/,
  /(?<![\d.])0\d/,
  /^\+\d|^\(\d{3}\) ?\d|^\d{3,5}[-–]\d{4}$|^\d{1,2}\/(19|20)\d\d$|^(19|20)\d\d[-/–]\d\d$/,
  /^(9\/11|24\/7|50[-/]50|20\/20|80\/20|9-5|7-11|4x4|2x4)$/,
];

export async function quickCall(task: string): Promise<QuickCall | undefined> {
  if (task.length > MAX_TASK_CHARS || task.trim().includes("\n")) return undefined;
  const sentence = task.trim().replace(/\s+/g, " ").replace(/^please,? |,? please(?=[?.]*$)/gi, "");
  const text = sentence.replace(REQUEST, "").replace(/[ ?.=]+$/, "");
  return await conversionIn(text) ?? await arithmeticIn(text, REQUEST.test(sentence));
}

async function conversionIn(text: string): Promise<QuickCall | undefined> {
  if (!/^(?:[-.\d]|how many )/i.test(text)) return undefined;
  for (const pattern of CONVERSIONS) {
    const { value = "1", from, to } = new RegExp(pattern, "iu").exec(text)?.groups ?? {};
    if (!from || !to) continue;
    // "1st in min" is an ordinal, and months have no fixed number of days.
    if (/\dst\b/i.test(text) || /\bmo(nth)?s?\b/i.test(text) && !/\b(year|yr)/i.test(text)) return undefined;
    const { canConvert } = await import("./math/units.ts");
    if (!canConvert(from, to)) continue;
    return {
      tool: "convert_units",
      args: { value: String(Number(value)) === value ? Number(value) : value, from, to },
    };
  }
}

async function arithmeticIn(text: string, isRequested: boolean): Promise<QuickCall | undefined> {
  const symbols = text.replace(WORDS, "*").replace(/(?<=\d)e[+-]?(?=\d)/gi, "");
  if (!/^[\d\s.,+*/^%!()×÷·−√²³π°$€£-]+$/.test(symbols) || !/\d/.test(symbols)) return undefined;
  const hasOperation = /[*/^×÷·√²³]|[\d)%] ?[-+−%] ?[-\d(.$€£]/.test(symbols) || isRequested && /\d!/.test(symbols);
  if (!hasOperation || LOOKALIKES.some((pattern) => pattern.test(text))) return undefined;
  // Alone, 3/4 may be a date, 10-20 a range and 1920x1080 a size. "6 * 7!" may be an exclamation.
  if (!isRequested && /^\d+[-/x]\d+$/i.test(text) || /\D\d+!$/.test(text)) return undefined;
  // Only a task that looks like a sum loads fraction.js.
  const { isArithmetic } = await import("./math/expression.ts");
  return isArithmetic(text) ? { tool: "calculate", args: { expression: text } } : undefined;
}
