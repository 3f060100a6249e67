/** Finds the secrets that the settings hold. */
import { isPath } from "../secrets/names.ts";
import { type Redactor, redactorFor } from "../secrets/redact.ts";
import { MIN_SECRET_CHARS, type NamedSecret } from "../secrets/values.ts";
import { loginSecrets } from "./mcp_logins.ts";
import { withVariables } from "./mcp_servers.ts";
import type { Settings } from "./settings.ts";

const SECRET_NAME =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|(^|[_-])(KEY|PASS|PAT|AUTH|CREDENTIALS?|_PWD))([_-]|$)/i;
const ABOUT_A_SECRET =
  /[_-](FILE|PATH|DIR|SOCK|URL|URI|HOST|ENDPOINT|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER|HEADER|PREFIX|LIMIT)$|PUBLIC|^GIT_CONFIG_KEY_/i;
const SECRET_HEADER = /auth|cookie|key|token|secret|password|signature/i;

/** A value that is only guessed to be a secret must be longer than one that the user declared. */
const MIN_GUESSED_CHARS = 8;

/** `extraSecretNames` are variables to treat as secrets whatever they are called, such as those of a project. */
export function createRedactor(settings: Settings, extraSecretNames: string[] = []): Redactor {
  const declared = extraSecretNames.map((name): NamedSecret => [name, settings.env[name] ?? ""]);
  return redactorFor([...atLeast(MIN_SECRET_CHARS, declared), ...atLeast(MIN_GUESSED_CHARS, guessSecrets(settings))]);
}

function atLeast(chars: number, secrets: NamedSecret[]): NamedSecret[] {
  return secrets.map(([name, value]): NamedSecret => [name.replace(/\W/g, "_"), value.trim()])
    .filter(([, value]) => value.length >= chars);
}

function guessSecrets({ home, env, providers, search, mcp_servers }: Settings): NamedSecret[] {
  return [
    ["ANTHROPIC_API_KEY", providers.anthropic.apiKey ?? ""],
    ["OPENAI_API_KEY", providers.openai.apiKey ?? ""],
    ["BRAVE_API_KEY", search?.provider === "brave" ? search.apiKey ?? "" : ""],
    ...secretVariables(env),
    ...secretHeaders("OPENAI_EXTRA_HEADERS", providers.openai.extraHeaders),
    ...Object.entries(mcp_servers).flatMap(([name, written]) => {
      const server = withVariables(written, env);
      return [
        ...secretHeaders(`MCP_${name}`, server.headers),
        ...secretVariables(server.env),
        ...loginSecrets(home, name),
      ];
    }),
  ];
}

function secretHeaders(name: string, headers: Record<string, string> = {}): NamedSecret[] {
  return Object.entries(headers).filter(([header]) => SECRET_HEADER.test(header))
    .map(([, value]) => [name, value.replace(/^(bearer|basic|token) +/i, "")]);
}

function secretVariables(env: Record<string, string> = {}): NamedSecret[] {
  return Object.entries(env)
    .filter(([name, value]) => SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name) && !isPath(value));
}
