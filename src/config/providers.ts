/** The variables that keep the names their vendors gave them. */

import * as z from "zod";
import { InputError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { findMisspelt } from "../base/suggest.ts";
import type { Variable } from "./dotenv.ts";
import { HttpUrl, Seconds, Text } from "./fields.ts";
import type { Providers } from "./settings.ts";
import { validate } from "./validate.ts";

/** Caught here because fetch's own complaint about a header quotes its value. */
const HeaderValue = z.string().trim().regex(
  /^[ -~]*$/,
  "holds a line break or a character that is not ASCII. Paste it again",
);

const HeaderName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a valid header name");

const Headers = z.string()
  .refine((text) => parseJson(text) !== undefined, 'must be a JSON object, such as {"X-Provider": "local"}')
  .transform(parseJson).pipe(z.record(HeaderName, HeaderValue));

const Variables = z.object({
  ANTHROPIC_API_KEY: HeaderValue,
  ANTHROPIC_BASE_URL: HttpUrl,
  OLLAMA_HOST: Text,
  OPENAI_API_KEY: HeaderValue,
  OPENAI_BASE_URL: HttpUrl,
  OPENAI_MODEL: Text,
  OPENAI_TIMEOUT_SECONDS: Seconds,
  OPENAI_EXTRA_HEADERS: Headers,
  OPENAI_DISABLE_TOOL_CHOICE: z.boolean(),
  OPENAI_FORCE_CHATCOMPLETIONS_PATH: Text,
  BRAVE_API_KEY: HeaderValue,
}).partial();

export function readProviders(variables: Map<string, Variable>): { providers: Providers; braveKey?: string } {
  const set = validate(Variables, {
    data: Object.fromEntries(Object.keys(Variables.shape).map((name) => [name, variables.get(name)?.value])),
    where: ([name]) => variables.get(String(name))!.where,
  });
  const providers = {
    anthropic: omitUnset({ apiKey: set.ANTHROPIC_API_KEY, baseUrl: set.ANTHROPIC_BASE_URL }),
    ollama: omitUnset({ host: set.OLLAMA_HOST }),
    openai: omitUnset({
      apiKey: set.OPENAI_API_KEY,
      baseUrl: set.OPENAI_BASE_URL,
      model: set.OPENAI_MODEL,
      timeoutSeconds: set.OPENAI_TIMEOUT_SECONDS,
      extraHeaders: set.OPENAI_EXTRA_HEADERS ?? {},
      disableToolChoice: set.OPENAI_DISABLE_TOOL_CHOICE ?? false,
      chatCompletionsPath: set.OPENAI_FORCE_CHATCOMPLETIONS_PATH,
    }),
  };
  return { providers, braveKey: set.BRAVE_API_KEY };
}

/** For .env, where a near miss such as ANTROPIC_API_KEY would otherwise look like having no key. */
export function refuseMisspeltProviders(variables: Map<string, Variable>): void {
  for (const [name, { where }] of variables) {
    const meant = findMisspelt(name, Object.keys(Variables.shape));
    // OPENAI_API_KEY_2 is a second key, not a typing mistake.
    if (meant && !variables.has(meant) && !name.includes(meant)) {
      throw new InputError(`${where}: Unknown setting ${name}. Did you mean "${meant}"?`);
    }
  }
}

function omitUnset<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}
