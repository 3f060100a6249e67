/** The machine's own proxy, through which an admitted connection goes out on a company's network. */
import net, { isIP } from "node:net";
import { ToolError } from "../../src/base/errors.ts";
import { isLocalhost, joinHostPort } from "./hosts.ts";

export interface Upstream {
  host: string;
  port: number;
  secure: boolean;
  /** Its password, if its address has one. */
  headers: [name: string, value: string][];
}

export interface Destination {
  host: string;
  port: number;
  /** What the host resolves to here. Empty if only the proxy can resolve it. */
  addresses: string[];
}

const LOOPBACK = ["127.0.0.0/8", "0.0.0.0", "::1", "::"];

/** The proxy in HTTPS_PROXY or HTTP_PROXY, unless the destination is this machine or NO_PROXY names it. */
export function upstreamFor(scheme: "http" | "https", { host, port, addresses }: Destination): Upstream | undefined {
  const written = variable(`${scheme}_proxy`) ?? variable("all_proxy");
  const url = written && URL.parse(written.includes("://") ? written : `http://${written}`);
  if (!url || !["http:", "https:"].includes(url.protocol) || isLocalhost(host)) return undefined;
  const direct = [...LOOPBACK, ...variable("no_proxy")?.toLowerCase().split(/[\s,]+/) ?? []];
  if (direct.some((rule) => namesHost(rule, host, port) || addresses.some((it) => holdsAddress(rule, it)))) {
    return undefined;
  }
  const secure = url.protocol === "https:";
  const login = btoa(percentDecoded(`${url.username}:${url.password}`));
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (secure ? 443 : 80)),
    secure,
    headers: url.username || url.password ? [["Proxy-Authorization", `Basic ${login}`]] : [],
  };
}

export function proxyRefusal({ host, port }: Upstream, reason: string): string {
  return `the proxy at ${joinHostPort(host, port)} failed (${reason}). Check HTTPS_PROXY and HTTP_PROXY`;
}

export function unknownHost(host: string): ToolError {
  return new ToolError(`Cannot find the host ${host}. Check its spelling and the network.`);
}

/** One character for each byte. node:querystring would do this, but it is slow to load. */
function percentDecoded(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

function variable(name: string): string | undefined {
  return Deno.env.get(name)?.trim() || Deno.env.get(name.toUpperCase())?.trim() || undefined;
}

/** A name in NO_PROXY also stands for the names below it. */
function namesHost(rule: string, host: string, port: number): boolean {
  const name = rule.replace(/^\*?\./, "").replace(new RegExp(`:${port}$`), "");
  return rule === "*" || name !== "" && `.${host}`.endsWith(`.${name}`);
}

function holdsAddress(rule: string, address: string): boolean {
  const [network = "", bits] = rule.split("/");
  const familyOf = (text: string): "ipv4" | "ipv6" => isIP(text) === 4 ? "ipv4" : "ipv6";
  const allBits = isIP(network) === 4 ? 32 : 128;
  const prefix = Number(bits ?? allBits);
  if (!isIP(network) || !Number.isInteger(prefix) || prefix < 0 || prefix > allBits) return false;
  const range = new net.BlockList();
  range.addSubnet(network, prefix, familyOf(network));
  return range.check(address, familyOf(address));
}
