import { InputError } from "../base/errors.ts";
import { findMisspelt } from "../base/suggest.ts";

export const PROVIDERS = ["ollama", "anthropic", "openai"] as const;

export interface Spec {
  provider: typeof PROVIDERS[number];
  /** The provider's own name for the model, which may have slashes. */
  id: string;
}

export function parseSpec(text: string): Spec {
  const [prefix = "", ...rest] = text.split("/");
  const provider = PROVIDERS.find((name) => name === prefix);
  const id = rest.join("/");
  if (provider && /^\S+$/.test(id)) return { provider, id };
  const guess = guessSpec(prefix, id);
  const suggestion = /^\w+\/\S+$/.test(guess) && !provider ? ` Did you mean "${guess}"?` : "";
  throw new InputError(
    `${JSON.stringify(text)} is not a model: write ollama/NAME, anthropic/ID or openai/ID.${suggestion}`,
  );
}

function guessSpec(prefix: string, id: string): string {
  const misspelt = findMisspelt(prefix.toLowerCase(), PROVIDERS);
  if (id && misspelt) return `${misspelt}/${id}`;
  const name = id ? `${prefix}/${id}` : prefix;
  if (/^claude/i.test(prefix)) return `anthropic/${id || prefix}`;
  return /^(gpt-\d|o\d)/i.test(name) ? `openai/${name}` : `ollama/${name}`;
}
