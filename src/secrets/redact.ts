import { lazy } from "../base/lazy.ts";
import { SecretScanner, type TextStream } from "./scanner.ts";
import { shapePatterns } from "./shapes.ts";
import { type NamedSecret, valuePatterns } from "./values.ts";

/** Replaces each secret with `[redacted:NAME]`. Redacting twice changes nothing more. */
export interface Redactor {
  text(text: string): string;
  /** Redacts every string and key of a JSON value. Parts that hold no secret are returned as they are, not copied. */
  value<T>(json: T): T;
  /** For text that comes in pieces. It holds back only what may yet turn out to be a secret. */
  stream(): TextStream;
  /** A redactor that also knows these secrets. */
  including(secrets: NamedSecret[]): Redactor;
}

const shapeScanner = lazy(() => new SecretScanner(shapePatterns()));

/** Hides the given secrets, and any other text that has the shape of a secret. */
export function redactorFor(secrets: NamedSecret[]): Redactor {
  // Known values go first, so that their masks carry the variable's name.
  const values = new SecretScanner(valuePatterns(secrets));
  const shapes = shapeScanner();
  const text = (text: string): string => shapes.mask(values.mask(text));
  return {
    text,
    value: <T>(json: T): T => mapStrings(json, text) as T,
    stream: () => chain(values.stream(), shapes.stream()),
    including: (more) => redactorFor([...secrets, ...more]),
  };
}

/** Asks for the redactor at each use, for holders that outlive the learning of a secret. */
export function currentRedactor(current: () => Redactor): Redactor {
  return {
    text: (text) => current().text(text),
    value: (json) => current().value(json),
    stream() {
      let redactor = current();
      let stream = redactor.stream();
      return {
        push(chunk) {
          const latest = current();
          // The earlier stream stays, since it may be holding the first half of a secret.
          if (latest !== redactor) [redactor, stream] = [latest, chain(latest.stream(), stream)];
          return stream.push(chunk);
        },
        end: () => stream.end(),
      };
    },
    including: (secrets) => current().including(secrets),
  };
}

function chain(first: TextStream, second: TextStream): TextStream {
  return { push: (chunk) => second.push(first.push(chunk)), end: () => second.push(first.end()) + second.end() };
}

/** Whether the text holds a mask. Writing it to a file could replace a real secret with the mask. */
export function hasMask(text: string): boolean {
  return /\[redacted:[\w-]+\]/.test(text);
}

/** Finds text that has the shape of a secret. */
export function findSecrets(text: string): { index: number; kind: string }[] {
  return shapeScanner().find(text).map(({ start, name }) => ({ index: start, kind: name }));
}

/** Changes every string and key of a JSON value. Parts that do not change are returned as they are. */
export function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return mapItems(value, change);
  const [keys, values] = [Object.keys(value), Object.values(value)];
  const [newKeys, newValues] = [mapItems(keys, change), mapItems(values, change)];
  if (newKeys === keys && newValues === values) return value;
  return Object.fromEntries(newKeys.map((key, index) => [key, newValues[index]]));
}

function mapItems(items: unknown[], change: (text: string) => string): unknown[] {
  let changed = items;
  for (let index = 0; index < items.length; index++) {
    const item = mapStrings(items[index], change);
    if (Object.is(item, items[index])) continue;
    if (changed === items) changed = [...items];
    changed[index] = item;
  }
  return changed;
}
