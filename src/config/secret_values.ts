/** The secrets that the settings hold, in each spelling that they may come back in. */

import { Buffer } from "node:buffer";
import { withVariables } from "./mcp_servers.ts";
import { maskFor, type SecretPattern } from "./secret_scanner.ts";
import type { Settings } from "./settings.ts";

const SECRET_NAME =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|(^|[_-])(KEY|PASS|PAT|AUTH|CREDENTIALS?|_PWD))([_-]|$)/i;
const ABOUT_A_SECRET =
  /[_-](FILE|PATH|DIR|SOCK|URL|URI|HOST|ENDPOINT|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER|HEADER|PREFIX|LIMIT)$|PUBLIC|^GIT_CONFIG_KEY_/i;
const SECRET_HEADER = /auth|cookie|key|token|secret|password|signature/i;

/** A value made only of these words stands in for a secret, and masking it would damage ordinary text. */
const PLACEHOLDER_WORDS = new Set(
  (`access admin anthropic anything api apikey auth change changeme default development disabled dummy empty enabled
  example fake false here key lm lmstudio local localhost me mock my mysql needed no none not null ollama openai pass
  passwd password placeholder postgres production pwd redacted required root secret sk studio test testing token true
  undefined unused user your`).split(/\s+/),
);

/** Shorter values turn up in ordinary text by chance. */
const MIN_DECLARED_CHARS = 6;
const MIN_GUESSED_CHARS = 8;

export function isPlaceholder(value: string): boolean {
  return value.toLowerCase().split(/[-_. ]/).every((word) => PLACEHOLDER_WORDS.has(word) || /^[x*]*$/.test(word));
}

/** Longest first, so that a secret which begins with another is hidden whole. */
export function valuePatterns(settings: Settings, declaredNames: string[]): SecretPattern[] {
  const names = new Map<string, string>();
  for (const [name, value] of listSecrets(settings, declaredNames)) {
    // A value that is part of its own mask would be masked again on every pass.
    if (isPlaceholder(value) || maskFor(name).includes(value)) continue;
    for (const spelling of spell(value)) if (!names.has(spelling)) names.set(spelling, name);
  }
  return [...names].sort(([a], [b]) => b.length - a.length).map(([spelling, name]) => ({
    name,
    opener: spelling.slice(0, MIN_DECLARED_CHARS),
    canStart: () => true,
    match: (text, at) => text.startsWith(spelling, at) ? { start: at, end: at + spelling.length } : undefined,
    isUndecided: (text, at) => text.length - at < spelling.length && spelling.startsWith(text.slice(at)),
  }));
}

function listSecrets(
  { env, providers, search, mcp_servers }: Settings,
  declaredNames: string[],
): [name: string, value: string][] {
  const guessed: [string, string | undefined][] = [
    ["ANTHROPIC_API_KEY", providers.anthropic.apiKey],
    ["OPENAI_API_KEY", providers.openai.apiKey],
    ["BRAVE_API_KEY", search?.provider === "brave" ? search.apiKey : undefined],
    ...Object.entries(env).filter(([name, value]) => looksSecret(name, value)),
  ];
  const addHeaders = (name: string, headers: Record<string, string> = {}): void => {
    for (const [header, value] of Object.entries(headers)) {
      if (SECRET_HEADER.test(header)) guessed.push([name, value.replace(/^(bearer|basic|token) +/i, "")]);
    }
  };
  addHeaders("OPENAI_EXTRA_HEADERS", providers.openai.extraHeaders);
  for (const [server, written] of Object.entries(mcp_servers)) {
    const { headers, env: given = {} } = withVariables(written, env);
    addHeaders(`MCP_${server}`, headers);
    guessed.push(...Object.entries(given).filter(([name, value]) => looksSecret(name, value)));
  }
  const atLeast = (chars: number, entries: typeof guessed): [string, string][] =>
    entries.flatMap(([name, value = ""]) =>
      value.trim().length < chars ? [] : [[name.replace(/\W/g, "_"), value.trim()]]
    );
  return [
    ...atLeast(MIN_DECLARED_CHARS, declaredNames.map((name) => [name, env[name]])),
    ...atLeast(MIN_GUESSED_CHARS, guessed),
  ];
}

function looksSecret(name: string, value: string): boolean {
  // A base64 key can begin with a slash too, but it has no dot and many capitals.
  const isPath = /^[~.]*\/[\w./ -]*$/.test(value) && (value.includes(".") || value.replace(/[^A-Z]/g, "").length < 6);
  return SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name) && !isPath;
}

function spell(value: string): string[] {
  const url = encodeURIComponent(value.toWellFormed());
  const strictUrl = url.replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  const json = JSON.stringify(value).slice(1, -1);
  return [
    value,
    url,
    strictUrl,
    strictUrl.replaceAll("%2F", "/"),
    strictUrl.replaceAll("%20", "+"),
    strictUrl.replace(/%../g, (escape) => escape.toLowerCase()),
    new URLSearchParams({ v: value }).toString().slice(2),
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
    ...spellInBase64(Buffer.from(value)),
  ];
}

/** Inside a longer encoded text the value can fall at three offsets, and shares its edge characters with its neighbours. */
function spellInBase64(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64")
      .slice(Math.ceil(offset * 4 / 3), Math.floor((offset + bytes.length) * 4 / 3))
  );
  const plain = [bytes.toString("base64"), ...inner];
  const urlSafe = plain.map((text) => text.replaceAll("+", "-").replaceAll("/", "_"));
  const wrapped = [/.{64}(?=.)/g, /.{76}(?=.)/g].map((line) => inner[0]!.replace(line, "$&\n"));
  return [...plain, ...urlSafe, ...wrapped];
}
