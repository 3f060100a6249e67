/**
 * Proxies and certificate authorities. Deno reads both from the process's environment when it makes its first request,
 * so what is set here holds for every client, those inside libraries too.
 */
import { resolvePath } from "./home.ts";
import type { Settings } from "./settings.ts";

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
export const CERTIFICATE_PATHS = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "DENO_CERT"];
/** Deno would send even these to a proxy. */
const LOOPBACK = ["localhost", "localhost.", "127.0.0.0/8", "0.0.0.0", "::1", "::", "::ffff:7f00:0/104"];

/** `localHosts` are those of the models that count as local. Their content must not pass a proxy either. */
export function applyNetworkSettings({ env, home }: Pick<Settings, "env" | "home">, localHosts: string[]): void {
  const valueOf = (name: string): string | undefined => env[name.toLowerCase()] ?? env[name];
  const setBothCases = (name: string, value: string): void =>
    [name, name.toLowerCase()].forEach((spelling) => Deno.env.set(spelling, value));

  const proxies = PROXIES.filter(valueOf);
  for (const name of proxies) setBothCases(name, valueOf(name)!);
  const direct = new Set([...valueOf("NO_PROXY")?.split(/[\s,]+/) ?? [], ...LOOPBACK, ...localHosts]);
  // A Mac can have a proxy in its system settings, so this is set even when no variable names one.
  setBothCases("NO_PROXY", [...direct].filter(Boolean).join(","));

  Deno.env.set("DENO_TLS_CA_STORE", env.DENO_TLS_CA_STORE ?? "mozilla,system");
  for (const name of CERTIFICATE_PATHS) {
    const path = env[name] && resolvePath(env[name], Deno.env.has(name) ? "." : home, env);
    if (path) Deno.env.set(name, path);
  }
}
