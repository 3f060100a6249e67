import { isIP, isIPv6 } from "node:net";
import { isPublicAddress } from "./addresses.ts";

interface HostPattern {
  host: string;
  /** Stands for every name below `host`, and not for `host` itself. */
  wildcard: boolean;
  port?: number;
}

/**
 * The one spelling of a name or address: lower case, Punycode, no final dot or brackets, and 0x7f.1 as 127.0.0.1.
 * Undefined for what is no host.
 */
export function normalizeHost(written: string): string | undefined {
  const bare = written.replace(/^\[(.*)\]$/, "$1");
  if (isIPv6(bare)) return URL.parse(`http://[${bare}]`)?.hostname.slice(1, -1);
  if (/[\s\p{Cc}/\\:@?#]/u.test(written)) return undefined;
  const host = URL.parse(`http://${written}`)?.hostname.replace(/\.$/, "");
  return host && host.length <= 253 && /^[\w-]+(\.[\w-]+)*$/.test(host) ? host : undefined;
}

export function isPort(port: number): boolean {
  return Number.isInteger(port) && port > 0 && port <= 65_535;
}

/** HOST:PORT, as `--allow-host` takes it. */
export function joinHostPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Reads HOST, HOST:PORT, *.DOMAIN or *.DOMAIN:PORT. Undefined for anything else, which matches no host. */
export function parseHostPattern(pattern: string): HostPattern | undefined {
  const [, star, name = "", digits] = isIPv6(pattern) ? [, , pattern] : /^(\*\.)?(.*?)(?::(\d+))?$/.exec(pattern) ?? [];
  const host = normalizeHost(name);
  const port = digits === undefined ? undefined : Number(digits);
  if (!host || port !== undefined && !isPort(port) || star && isIP(host)) return undefined;
  return { host, wildcard: Boolean(star), port };
}

/** Without `port`, whether the pattern covers the host on some port. */
export function hostMatches(pattern: string, host: string, port?: number): boolean {
  const [rule, name] = [parseHostPattern(pattern), normalizeHost(host)];
  if (!rule || !name) return false;
  if (port !== undefined && rule.port !== undefined && port !== rule.port) return false;
  return rule.wildcard ? name.endsWith(`.${rule.host}`) : name === rule.host;
}

export function isLocalhost(host: string): boolean {
  return host === "localhost" || host.endsWith(".localhost");
}

/** Whether a host, or a pattern, is private on its face. It asks no DNS, so any other name is not. */
export function isPrivateHost(host: string): boolean {
  const name = parseHostPattern(host)?.host ?? "";
  return isLocalhost(name) || isIP(name) !== 0 && !isPublicAddress(name);
}
