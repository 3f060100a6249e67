/** launchd, systemd and cron read no shell profile, so what is only exported there is missing when they start us. */
import { join } from "node:path";
import { encodingOf } from "../base/decode.ts";
import { readTextIfPresent } from "../base/text_file.ts";
import { parseDotenv } from "../service/home.ts";
import type { Service } from "../service/service.ts";
import { toned } from "./output.ts";
import type { Terminal } from "./terminal.ts";

const OURS = new RegExp(
  "^(ANTHROPIC_(API_KEY|BASE_URL)|OLLAMA_HOST|BRAVE_API_KEY|TELEGRAM_(BOT_TOKEN|API_ROOT)|" +
    "OPENAI_(API_KEY|BASE_URL|MODEL|TIMEOUT_SECONDS|EXTRA_HEADERS|DISABLE_TOOL_CHOICE|FORCE_CHATCOMPLETIONS_PATH)|" +
    "(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|" +
    "AGENTCORE_(?!HOME$|DEBUG$|TEST_)\\w+)$",
);
const ESCAPES: Record<string, string> = { "\n": "n", "\r": "r" };

/** Returns the names that it stored. `--yes` does not approve writing keys to the disk. Only `--store-keys` does. */
export async function offerToStoreKeys(
  terminal: Terminal,
  { settings, projects }: Service,
  flags: { storeKeys?: boolean; yes?: boolean; json?: boolean },
): Promise<string[]> {
  const { env, err } = terminal;
  const path = join(settings.home, ".env");
  const stored = parseDotenv(readTextIfPresent(path, "the variables in") ?? "", path);
  const named = [...projects.flatMap((project) => project.secrets), ...settings.sandbox.passthrough_env];
  const inShell = Object.keys(env).filter((name) => env[name]?.trim() && (OURS.test(name) || named.includes(name)));

  const differing = inShell.filter((name) => stored.has(name) && stored.get(name)?.value.trim() !== env[name]?.trim());
  if (differing.length > 0) {
    const text = `This shell and ${path} differ on ${differing.join(", ")}. Unattended runs will use the file.`;
    err.line(toned("warning", text));
  }

  const missing = inShell.filter((name) => !stored.has(name)).sort();
  if (missing.length === 0) return [];
  err.line(toned("warning", `Set only in this shell, where unattended runs will not look: ${missing.join(", ")}.`));
  const mayAsk = terminal.attended && !flags.yes && !flags.json;
  if (!flags.storeKeys && !(mayAsk && await terminal.confirm(`Store in ${path}?`))) {
    err.line(`Put each in ${path}, or give --store-keys to have that done.`);
    return [];
  }
  await append(path, missing.map((name) => `${name}=${quoted(env[name] ?? "")}\n`).join(""));
  err.line(`Stored in ${path}, which only you can read.`);
  return missing;
}

function quoted(value: string): string {
  return `"${value.replace(/[\n\r"\\$]/g, (character) => `\\${ESCAPES[character] ?? character}`)}"`;
}

/** The existing bytes are kept. A UTF-16 file is rewritten, because UTF-8 cannot be appended to it. */
async function append(path: string, lines: string): Promise<void> {
  const text = readTextIfPresent(path, "the variables in") ?? "";
  const added = text === "" || text.endsWith("\n") ? lines : `\n${lines}`;
  await Deno.writeTextFile(path, "", { append: true, mode: 0o600 });
  await Deno.chmod(path, 0o600);
  if (encodingOf(await Deno.readFile(path)) !== "utf-8") await Deno.writeTextFile(path, text + added);
  else await Deno.writeTextFile(path, added, { append: true });
}
