/** Tells by its path whether a file is one in which people keep credentials. */

/**
 * How much of a file is secret:
 * - `keys`: all of it, as in a private key or a file that holds one token.
 * - `secrets`: every value, unless it is plainly an ordinary one.
 * - `variables`: the values that have a secret's name, and those that look random.
 * - `settings`: only the values that have a secret's name.
 */
export type CredentialFileKind = "keys" | "secrets" | "variables" | "settings";

const r = String.raw;
const DATA = r`(ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|xml|plist)`;
const SECRET = r`(secrets?|credentials?|creds|passwords?|passwd|tokens?|api[-_]?keys?)`;

/** Each must match the end of the path in lower case, from the start of a name. The first kind that matches counts. */
const NAMES: [CredentialFileKind, string[]][] = [
  ["settings", [r`[^/]*(env|secrets?|credentials)[^/]*[._-](example|sample|template|dist)(\.\w+)?`]],
  ["keys", [
    r`[^/]*\.(pem|key|p8|pk8|ppk|p12|pfx|jks|keystore|keytab|kdbx|secret|token)`,
    r`(id|[^/]*)_(rsa|dsa|ecdsa|ed25519)(_[\w-]+)?|\.ssh/(?!config|known_hosts|authorized_keys)[^/.]+`,
    r`\.vault[-_](token|pass\w*)(\.txt)?|([^/]*[._-])?(secret|password|token|api[-_]?key|(private|deploy)[-_]key)(\.txt)?`,
    r`\.?secrets/[^/.]+(\.txt)?`,
  ]],
  ["secrets", [
    r`([^/]*[._-])?(secrets?|credentials?|creds|passwords|api[-_]?keys)([._-][^/]*)?\.${DATA}`,
    r`\.?(secrets|credentials|passwords|api[-_]?keys)(\.txt|\.csv)?|\.?secrets/[^/]+\.${DATA}`,
    r`[^/]*(accesskeys|credentials)\.csv`,
  ]],
  ["variables", [
    r`\.env([._-][^/]*)?|[^/]+\.env|env\.txt|env\.(local|dev\w*|prod\w*|staging|list)|\.envrc|\.flaskenv|\.dev\.vars[^/]*`,
    r`[._]netrc|\.authinfo|\.?pgpass(\.conf)?|\.?htpasswd|\.git-credentials|\.(npm|yarn|pypi|terraform|gem)rc(\.yml)?`,
    r`\.?my\.cnf|\.pg_service\.conf|\.s3cfg|\.boto|\.databrickscfg|\.sentryclirc|\.renviron|rclone\.conf|pip\.(conf|ini)`,
    r`\.dockercfg|\.dockerconfigjson|\.docker/config\.json|\.kube/config|[^/]*kubeconfig[^/]*|\.aws/config|gh/hosts\.yml`,
    r`[^/]*\.(tfvars(\.json)?|ovpn)|wg\d+\.conf|auth\.(json|toml)|token\.json|\.bundle/config`,
    r`[^/]*(service[-_]?account|adminsdk|[-_]key)[^/]*\.json|key(file)?\.json|${SECRET}\.(py|php|sh|rb)`,
  ]],
  ["settings", [
    r`\.git/config|\.gitconfig|[^/]*\.(tfstate(\.backup)?|properties|ini|cfg|cnf|conf)|(web|app|nuget)\.config`,
    r`([^/]*[._-])?(config|(app)?settings|application|database|compose|values|vault|mcp|profiles)([._-][^/]*)?\.${DATA}`,
    r`config/[^/]+\.${DATA}|wp-config\.php|(local_)?settings\.py|config\.(py|php)`,
  ]],
];

const BACKUP = r`(\.(bak|backup|old|orig|save)|~)?`;
const PATTERNS = NAMES.map(([kind, names]) => [kind, new RegExp(`/(${names.join("|")})${BACKUP}$`)] as const);

/** The path may be absolute or relative. Only the file's name and that of its folder count. */
export function credentialKind(path: string): CredentialFileKind | undefined {
  const end = `/${path.split("/").slice(-2).join("/")}`.toLowerCase();
  // Browsers and chat programs drop the dot at the start of a name.
  const dotted = end.replace(/\/(env|npmrc|pypirc|netrc|git-credentials|vault-token)$/, "/.$1");
  return PATTERNS.find(([, pattern]) => pattern.test(dotted))?.[0];
}
