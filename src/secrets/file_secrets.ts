/**
 * Picks the secrets out of a credential file. It uses no parser of any one format, because a file with a syntax error
 * is just as secret, and because a value must be known as it is written.
 */
import { basename } from "node:path";
import { decode } from "../base/decode.ts";
import type { CredentialFileKind } from "./credential_files.ts";
import { isAboutSecret, isPath, isSecretName } from "./names.ts";
import { isPlaceholder, MIN_SECRET_CHARS, type NamedSecret } from "./values.ts";

interface NamedValue {
  name: string;
  value: string;
  /** The name and the value as the file has them. */
  written: string;
}

const MAX_BASE64_BYTES = 8000;

const r = String.raw;
const NAME = r`(?<![\w.-])(?<name>[\w.-]{1,100})`;
const QUOTED =
  r`"(?<double>(?:[^"\\]|\\[^]){0,8000})"|'(?<single>(?:[^']|''){0,8000})'|\x60(?<back>[^\x60]{0,8000})\x60`;
const QUOTED_VALUE = new RegExp(r`${NAME}["']?[ \t]*(?:=>|[:=]|(?<=["']),(?=.{0,300}\);))[ \t]*(?:${QUOTED})`, "g");
const BARE_VALUE = new RegExp(
  r`^[ \t#;-]*(?:export |set |//\S+:)?["']?${NAME}["']?[ \t]*(?:=|:(?= ))[ \t]*(?<bare>\S.*)`,
  "gm",
);
const OTHER_VALUES = [
  // YAML: a block, a map on one line, and a variable of a container.
  new RegExp(r`^(?<indent> *)${NAME}: *[|>][+-]?\n(?<bare>(?:\k<indent> .*\n?)+)`, "gm"),
  new RegExp(r`[{,] *${NAME}: +(?<bare>[^\s"'[{,}][^,}\n]*)`, "g"),
  new RegExp(r`name"?: *"?${NAME}"?,?\s+"?value"?: *["']?(?<bare>[^"'\n]+)`, "g"),
  // XML, and a part of a connection string or a URL.
  new RegExp(r`<${NAME}>(?<bare>[^<]+)</`, "g"),
  new RegExp(r`(?:key|name)="${NAME}"\s+value="(?<bare>[^"]+)"`, "g"),
  new RegExp(r`[;?&]${NAME}=(?<bare>[^;&"'\s]+)`, "g"),
];
const LIST = new RegExp(
  r`${NAME}["']?[ \t]*[:=][ \t]*(?:\[(?<items>[^\]{}]{1,8000})\]|(?<lines>(?:\n *- [^\s:=]+$)+))`,
  "gm",
);
/** Formats that give their secrets no name. */
const POSITIONAL: [file: RegExp, secret: RegExp][] = [
  [/netrc|authinfo/, /\b(?:password|account)\s+(?:"([^"]+)"|(\S+))/g],
  [/pgpass/, /^(?:(?:[^:\\\n]|\\.)*:){4}(.+)/gm],
  [/htpasswd/, /^[^:\n]+:(.+)/gm],
  [/yarnrc|terraformrc/, /(?:_auth\w*|token)"? +"([^"]+)"/gi],
  [/\.csv$/, /(?:^|,)(?=[^,\n]*\d)([^,\s:]{12,})(?=,|$)/gm],
];
const KEY_BLOCK = /-----BEGIN [\w ]*(?:PRIVATE|Static) KEY[\w ]*-----([^]*?)(?:-----END|$)|\nPrivate-Lines:([^]*)/gi;
const URL_PARTS = /\w:\/\/(?:([^\s/:@"']*)(?::([^\s"']+))?@)?[\w.:-]+([^\s"'?]*)/g;
const HOST_OR_MAIL = /^([\w.+-]{1,64}@)?([a-z\d-]{1,63}\.){1,10}[a-z]{2,}(:\d+)?$/;
const REFERENCE = /^(\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<.*>|%\(?\w+\)?[%s]|!.* .*|[|>][+-]?|[[{].?)$/;

export function secretsInFile(path: string, kind: CredentialFileKind, bytes: Uint8Array): NamedSecret[] {
  const file = basename(path);
  const decoded = decode(bytes);
  if (typeof decoded !== "string" && decoded.isBinary) return kind === "keys" ? inBase64(file, bytes) : [];
  const text = typeof decoded === "string" ? decoded : new TextDecoder().decode(bytes);
  const secrets = secretsInText(file, kind, text.replace(/\r\n?/g, "\n"));
  return secrets.length > 0 && kind !== "settings" ? [...secrets, ...inBase64(file, bytes)] : secrets;
}

/** The lines that `base64` prints and that a mail's attachment has. A line break may fall in the middle of a secret. */
function inBase64(file: string, bytes: Uint8Array): NamedSecret[] {
  return named(file, bytes.subarray(0, MAX_BASE64_BYTES).toBase64().match(/.{12,76}/g) ?? []);
}

function secretsInText(file: string, kind: CredentialFileKind, text: string): NamedSecret[] {
  const keyLines = [...text.matchAll(KEY_BLOCK)]
    .flatMap(([, pem, putty]) => (pem ?? putty!).replaceAll("\\n", "\n").match(/[\w+/=]{12,}/g) ?? []);
  const positional = POSITIONAL.filter(([name]) => name.test(file))
    .flatMap(([, secret]) => [...text.matchAll(secret)].map(([, first, second]) => first ?? second!));
  const isUnnamed = (kind === "keys" || kind === "secrets") && !/^(-----BEGIN|PuTTY|#!)/m.test(text);
  const lines = isUnnamed ? text.match(/^(?![#[<-])[^\s:=]{8,}=*$/gm) ?? [] : [];
  const isOneSecret = isUnnamed && kind === "keys" && !text.trim().includes("\n");
  return [
    ...named("private-key", keyLines),
    ...namedValuesIn(text, /\.(py|php|rb)$/.test(file)).flatMap((value) => secretsOf(value, kind)),
    ...named("url-password", [...text.matchAll(URL_PARTS)].flatMap((url) => secretsInUrl(url, kind))),
    ...named(file, [...positional.flatMap((value) => [value, unescaped(value)]), ...isOneSecret ? [text] : lines]),
  ];
}

function named(name: string, values: string[]): NamedSecret[] {
  const label = name.replace(/[^\w-]+/g, "_").replace(/^_/, "") || "secret";
  return values.map((value) => value.trim())
    .filter((value) => value.length >= MIN_SECRET_CHARS && !REFERENCE.test(value) && !isPlaceholder(value))
    .map((value) => [label, value]);
}

/** In source code, a value without quotes is an expression. */
function namedValuesIn(text: string, isCode: boolean): NamedValue[] {
  const single = [QUOTED_VALUE, ...isCode ? [] : [BARE_VALUE, ...OTHER_VALUES]].flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(({ 0: written, groups }): NamedValue[] => {
      const { name = "", double, single, back, bare } = groups!;
      const quoted = double ?? single ?? back;
      // A text in quotes may be a document of its own.
      if (quoted !== undefined) return [{ name, value: quoted, written }, ...namedValuesIn(unescaped(quoted), isCode)];
      if (/^(["'`]).*\1|^[[{].*[\]}],?$/.test(bare!)) return [];
      return [{ name, value: withoutComment(bare!).replace(/^["']/, ""), written: withoutComment(written) }];
    })
  );
  const listed = [...text.matchAll(LIST)].flatMap(({ groups }) => {
    const { name = "", items, lines } = groups!;
    const values = (items ?? lines!).match(isCode ? /(?<=["'])[^\s,"']+/g : /[^\s,"']{2,}/g) ?? [];
    return values.map((value) => ({ name, value, written: value }));
  });
  return [...single, ...listed];
}

function withoutComment(line: string): string {
  return line.trim().replace(/[ \t][#;].*|,$/, "").trim();
}

function secretsOf({ name, value, written }: NamedValue, kind: CredentialFileKind): NamedSecret[] {
  const isOrdinary = /^(true|false|yes|no|on|off|)$/i.test(value) || REFERENCE.test(value) || isPlaceholder(value) ||
    isPath(value) || /^\S*:\/\/|-----BEGIN/.test(value);
  if (isOrdinary) return [];
  if (isSecretName(name, value)) {
    // A short value turns up in ordinary text by chance, so it is known only beside its name.
    if (value.length < MIN_SECRET_CHARS) return named(name, [written]);
  } else if (kind === "settings" || !isSecretValue(name, value, kind)) return [];
  const lines = value.includes("\n") ? value.split("\n").filter((line) => line.trim().length >= 12) : [];
  return named(name, [value, unescaped(value), ...lines, ...decodedFromBase64(value)]);
}

function isSecretValue(name: string, value: string, kind: CredentialFileKind): boolean {
  if (isAboutSecret(name) || HOST_OR_MAIL.test(value)) return false;
  return kind === "variables" ? looksRandom(value) : value.length >= 8 && !/^([A-Z]?[a-z]{1,12}|[\d.:-]+)$/.test(value);
}

/** In words, versions and dates, digits and capitals seldom stand between small letters. */
function looksRandom(value: string): boolean {
  const changes = value.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))/g) ?? [];
  return /^\S{12,}$/.test(value) && changes.length >= 3;
}

/** A token can stand in the place of the user, or in the path, as in the address of a webhook. */
function secretsInUrl([, user = "", password = "", path = ""]: RegExpExecArray, kind: CredentialFileKind): string[] {
  const tokens = [user, ...kind === "settings" ? [] : path.split("/")].filter(looksRandom);
  const unencoded = password.replace(/%([0-7][\da-f])/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
  return [password, unencoded, ...tokens];
}

function unescaped(value: string): string {
  return value.replace(/\\([^])|'(')/g, (_, escaped, quote) => escaped === "n" ? "\n" : escaped ?? quote);
}

/** Kubernetes keeps its secrets in base64, and Docker and npm keep "user:password" in it. */
function decodedFromBase64(value: string): string[] {
  if (!/^([A-Za-z\d+/]{4})+([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/.test(value.slice(0, 4000))) return [];
  const text = atob(value.slice(0, 4000)).trim();
  return /^[ -~]{8,}$/.test(text) ? [text, text.slice(text.indexOf(":") + 1)] : [];
}
