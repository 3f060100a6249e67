import { SecretScanner, type TextStream } from "./secret_scanner.ts";
import { shapePatterns } from "./secret_shapes.ts";
import { valuePatterns } from "./secret_values.ts";
import type { Settings } from "./settings.ts";

/** Replaces each secret with `[redacted:NAME]`. Redacting twice changes nothing more. */
export interface Redactor {
  text(text: string): string;
  /** Redacts every string and key of a JSON value. Parts that hold no secret are returned as they are, not copied. */
  value<T>(json: T): T;
  /** For text that comes in pieces. It holds back only what may yet turn out to be a secret. */
  stream(): TextStream;
}

/** `extraSecretNames` are variables to treat as secrets whatever they are called, such as a project's. */
export function createRedactor(settings: Settings, extraSecretNames: string[] = []): Redactor {
  // Known values go first, so that their masks carry the variable's name.
  const values = new SecretScanner(valuePatterns(settings, extraSecretNames));
  const shapes = new SecretScanner(shapePatterns());
  const text = (text: string): string => shapes.mask(values.mask(text));
  return {
    text,
    value: <T>(json: T): T => mapStrings(json, text) as T,
    stream() {
      const [first, second] = [values.stream(), shapes.stream()];
      return {
        push: (chunk) => second.push(first.push(chunk)),
        end: () => second.push(first.end()) + second.end(),
      };
    },
  };
}

/** Writing such a text to a file could replace a real secret with its mask. */
export function hasMask(text: string): boolean {
  return /\[redacted:[\w-]+\]/.test(text);
}

let shapeScanner: SecretScanner | undefined;

/** What looks like a secret, whatever the settings hold. */
export function findSecrets(text: string): { index: number; kind: string }[] {
  shapeScanner ??= new SecretScanner(shapePatterns());
  return shapeScanner.find(text).map(({ start, name }) => ({ index: start, kind: name }));
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => mapStrings(item, change));
    return items.every((item, index) => Object.is(item, value[index])) ? value : items;
  }
  const entries = Object.entries(value);
  const changed = mapStrings(entries, change) as typeof entries;
  return changed === entries ? value : Object.fromEntries(changed);
}
