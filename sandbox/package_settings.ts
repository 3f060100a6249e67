import { join } from "node:path";
import { smallText } from "./paths.ts";
import type { Packages } from "./sandbox.ts";

const CONNECTION =
  /^((https?|no|all)_proxy|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|DENO_CERT)$/i;

/** Only what says where packages come from: npx, for one, also exports the folder that it ran in. */
const VARIABLES = {
  pip: /^(PIP_.*(INDEX|LINKS|TRUSTED_HOST|CERT|PROXY|CONFIG_FILE|TIMEOUT|RETRIES).*|NETRC|XDG_CONFIG_HOME)$/,
  npm: /^npm_config_(.*registry|.*_auth.*|.*proxy|ca|cafile|strict.ssl|userconfig|globalconfig|fetch.*)$/i,
};

const NAMES_A_FILE = /cert|cafile|bundle|links|config_file|userconfig|globalconfig|netrc/i;

/** The user's own settings for a package manager: the variables, and the files that it will want to read. */
export function packageSettings(
  manager: Packages["manager"],
  hostEnv: Record<string, string>,
): { env: Record<string, string>; paths: string[] } {
  const home = hostEnv.HOME ?? "/nonexistent";
  const config = hostEnv.XDG_CONFIG_HOME ?? join(home, ".config");
  const variables = Object.entries(hostEnv).filter(([name]) => CONNECTION.test(name) || VARIABLES[manager].test(name));
  const usual = manager === "npm" ? [join(home, ".npmrc")] : [
    ...["/etc", "/etc/xdg/pip", join(config, "pip"), join(home, ".pip"), join(home, "Library/Application Support/pip")]
      .map((folder) => join(folder, "pip.conf")),
    join(home, ".netrc"),
  ];
  const files = [...usual, ...namedFiles(variables)];
  const text = files.map(smallText).join("\n");
  const settings = [...text.matchAll(/^([^=\n#;]+)=(.*)$/gm)].map(([, name, value]) => [name!, value!] as const);
  // An .npmrc may take its token from a variable.
  const used = [...text.matchAll(/\$\{(\w+)\}/g)].flatMap(([, name]) =>
    name! in hostEnv ? [[name, hostEnv[name!]]] : []
  );
  const env: Record<string, string> = { ...Object.fromEntries([...variables, ...used]), HOME: home };
  // Deno's installer knows this one only in capitals.
  if (env.npm_config_registry) env.NPM_CONFIG_REGISTRY ??= env.npm_config_registry;
  return { env, paths: [...files, ...namedFiles(settings)] };
}

function namedFiles(settings: (readonly [string, string])[]): string[] {
  return settings.filter(([name]) => NAMES_A_FILE.test(name))
    .map(([, value]) => value.trim().replace(/^file:\/\//, "")).filter((value) => value.startsWith("/"));
}
