/**
 * Secrets that can be recognised by their shape. Every repetition has an upper limit, so that a scan takes linear time
 * and a stream is never held back for long.
 */

import type { SecretPattern } from "./scanner.ts";
import { isPlaceholder } from "./values.ts";

/** The fields after `openers` are sources of regular expressions. */
interface Shape {
  kind: string;
  openers: string[];
  /** What must come before the opener. */
  before?: string;
  /** What follows the opener. With a capturing group only that is hidden; otherwise the opener is too. */
  rest: string;
  /** What follows the opener while it is too early to tell. */
  unfinished?: string;
}

const r = String.raw;

/** A secret does not start inside a word. It may follow the minus of a diff, an escaped newline or a colour code. */
const WORD_START = r`(?:^|[^\w-])-?|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,12}m`;
const AUTHORIZATION = r`(?:[Aa]uthorization|AUTHORIZATION)[\\"'\]:=, ]{1,8}`;
const CREDENTIAL = r`[\w.~+/=%-]`;
const URL_USER = r`[^\s/?#"'\x60<>\\]`;

const BASE64 = "[A-Za-z0-9+/=]";
const LINE_BREAK = r`(?:\s|\\[nr]){1,20}`;
const IN_BLOCK = "(?:(?!-----)[^])";
const KEY_LABEL = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----";
/** A whole line of a key. It needs a letter after F, so that a hexadecimal hash does not match. */
const KEY_LINE = `(?=${BASE64}{0,30}?[G-Z])${BASE64}{60}`;
/** Code that only names the header has no key material after it. */
const KEY_MATERIAL = `(?:${LINE_BREAK}${BASE64}{16}|(?:(?!redacted:)${IN_BLOCK}){0,200}?${KEY_LINE})`;
const KEY_BODY = `${IN_BLOCK}{0,16000}`;
const CUT_OFF_KEY_BODY = `${BASE64}{0,8000}(?:${LINE_BREAK}${BASE64}{16,80}){0,200}`;

function token(minChars: number): string {
  return r`[\w-]{${minChars},1000}`;
}

const SHAPES: Shape[] = [
  { kind: "anthropic-key", openers: ["sk-ant-"], rest: token(20) },
  { kind: "api-key", openers: ["sk-"], rest: r`(?=[\w-]{0,100}?[A-Za-z0-9]{20})${token(20)}` },
  { kind: "api-key", openers: ["gsk_", "xai-", "hf_", "npm_"], rest: "[A-Za-z0-9]{32,200}" },
  { kind: "stripe-key", openers: ["sk_live_", "sk_test_", "rk_live_", "whsec_"], rest: "[A-Za-z0-9]{20,200}" },
  { kind: "github-token", openers: ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], rest: token(30) },
  { kind: "gitlab-token", openers: ["glpat-"], rest: token(20) },
  { kind: "pypi-token", openers: ["pypi-AgE"], rest: token(50) },
  { kind: "slack-token", openers: ["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], rest: r`\d${token(16)}` },
  { kind: "aws-key", openers: ["AKIA", "ASIA"], rest: "[A-Z0-9]{16}(?![A-Za-z0-9])" },
  { kind: "google-key", openers: ["AIza", "GOCSPX-", "ya29."], rest: token(28) },
  {
    kind: "telegram-token",
    openers: [":"],
    before: r`\d{6}`,
    rest: r`(AA[\w-]{32,40})`,
    unfinished: r`A?|AA[\w-]{0,40}`,
  },
  { kind: "jwt", openers: ["eyJ"], rest: r`[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{16,2000}` },
  {
    kind: "bearer-token",
    openers: ["Bearer ", "bearer "],
    rest: r`(?=${CREDENTIAL}{0,100}?(?:\d|[A-Za-z]{24}))(${CREDENTIAL}{15,8000}[\w=])`,
    unfinished: `${CREDENTIAL}{0,8000}`,
  },
  {
    kind: "authorization",
    openers: ["Basic ", "basic ", "Token ", "token "],
    before: AUTHORIZATION,
    rest: `(${BASE64}{12,2000})`,
    unfinished: `${BASE64}{0,2000}`,
  },
  {
    kind: "url-password",
    openers: ["://"],
    before: "[a-z0-9]",
    // Does not match a template variable, a mask, or a port that is followed by an e-mail address in the next column.
    rest: r`(?:(?![:[])${URL_USER}){0,200}:(?![$\{[]|%[s(]|\d{1,5}[,;|])(${URL_USER}{1,500})@(?=[\w[])`,
    unfinished: `${URL_USER}{0,702}`,
  },
  {
    kind: "url-token",
    openers: ["://"],
    before: "[a-z0-9]",
    rest: r`(?=[\w-]{0,200}\d)([\w-]{24,200})@`,
  },
  {
    kind: "url-token",
    openers: ["token=", "access_token=", "auth_token=", "api_key=", "apikey=", "client_secret=", "password="],
    before: "[?&]",
    rest: r`(?=${CREDENTIAL}{0,100}?\d)(${CREDENTIAL}{11,2000}[\w=])`,
    unfinished: `${CREDENTIAL}{0,2000}`,
  },
  {
    kind: "private-key",
    openers: ["-----BEGIN "],
    before: "",
    rest: `${KEY_LABEL}${KEY_MATERIAL}(?:${KEY_BODY}-----END ${KEY_LABEL}|${CUT_OFF_KEY_BODY})`,
    unfinished: `[A-Z0-9 ]{0,40}-{0,4}|${KEY_LABEL}(?:${IN_BLOCK}{0,260}|` +
      `(?=${KEY_MATERIAL})${KEY_BODY}(?:-----[A-Z0-9 ]{0,44}-{0,4})?)`,
  },
];

export function shapePatterns(): SecretPattern[] {
  return SHAPES.flatMap((shape) => {
    const before = new RegExp(`(?<=${shape.before ?? WORD_START})`, "y");
    const rest = new RegExp(shape.rest, "yd");
    const unfinished = new RegExp(`(?:${shape.unfinished ?? r`[\w.-]{0,12000}`})$`, "y");
    return shape.openers.map((opener): SecretPattern => ({
      name: shape.kind,
      opener,
      canStart: (text, at) => matchAt(before, text, at) !== null,
      isUndecided: (text, at) => matchAt(unfinished, text, at + opener.length) !== null,
      match(text, at) {
        const found = matchAt(rest, text, at + opener.length);
        if (!found || isPlaceholder(found[1] ?? found[0])) return undefined;
        const [start, end] = found.indices![1] ?? [at, rest.lastIndex];
        return { start, end };
      },
    }));
  });
}

function matchAt(sticky: RegExp, text: string, at: number): RegExpExecArray | null {
  sticky.lastIndex = at;
  return sticky.exec(text);
}
