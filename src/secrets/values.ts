/** Patterns for secrets whose values are known, in each encoding in which they may appear. */

import { Buffer } from "node:buffer";
import { maskFor, type SecretPattern } from "./scanner.ts";

/** The name is what the mask shows. */
export type NamedSecret = [name: string, value: string];

/** A value made only of these words stands in for a secret, and masking it would damage ordinary text. */
const PLACEHOLDER_WORDS = new Set(
  (`access admin anthropic anything api apikey auth change changeme default development disabled dummy empty enabled
  example fake false here key lm lmstudio local localhost me mock my mysql needed no none not null ollama openai pass
  passwd password placeholder postgres production pwd redacted required root secret sk studio test testing token true
  undefined unused user your`).split(/\s+/),
);

/** Shorter values turn up in ordinary text by chance. */
export const MIN_SECRET_CHARS = 6;

export function isPlaceholder(value: string): boolean {
  return value.toLowerCase().split(/[-_. ]/).every((word) => PLACEHOLDER_WORDS.has(word) || /^[x*]*$/.test(word));
}

/** Longest first, so that a secret which begins with another is hidden whole. */
export function valuePatterns(secrets: NamedSecret[]): SecretPattern[] {
  const names = new Map<string, string>();
  for (const [name, value] of secrets) {
    // A value that is part of its own mask would be masked again on every pass.
    if (isPlaceholder(value) || maskFor(name).includes(value)) continue;
    for (const spelling of spell(value)) if (!names.has(spelling)) names.set(spelling, name);
  }
  return [...names].sort(([a], [b]) => b.length - a.length).map(([spelling, name]) => ({
    name,
    opener: spelling.slice(0, MIN_SECRET_CHARS),
    canStart: () => true,
    match: (text, at) => text.startsWith(spelling, at) ? { start: at, end: at + spelling.length } : undefined,
    isUndecided: (text, at) => text.length - at < spelling.length && spelling.startsWith(text.slice(at)),
  }));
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

/**
 * Inside a longer base64 text, the value can start at three offsets. The characters at its edges also depend on the
 * neighbouring bytes, so they are left out.
 */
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
