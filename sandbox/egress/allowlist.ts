import { lookup as systemLookup } from "node:dns/promises";
import { isIP } from "node:net";
import { DeniedError } from "../../src/base/errors.ts";
import { untilAborted } from "../../src/base/wait.ts";
import { isPublicAddress } from "./addresses.ts";
import type { Egress } from "./egress.ts";
import { hostMatches, isLocalhost, isPort, isPrivateHost, joinHostPort, normalizeHost } from "./hosts.ts";
import { unknownHost, upstreamFor } from "./upstream.ts";

export { hostMatches, isPrivateHost };

const SCHEMES = ["http", "https"] as const;

export interface EgressOptions {
  /** From the approved plan. They admit only public addresses. */
  hosts: string[];
  /** From --allow-host. They also admit loopback and private addresses. */
  privateHosts: string[];
  /** Puts an ungranted host to a person. It is called once for each host and port. */
  ask?: (host: string, port: number) => Promise<boolean>;
  onDenied?: (message: string) => void;
  /** Every address of a name. The default is the system's resolver. */
  lookup?: (name: string) => Promise<string[]>;
}

export function createEgress({ hosts, privateHosts, ask, onDenied, lookup = lookUp }: EgressOptions): Egress {
  const answers = new Map<string, Promise<boolean>>();

  function askOnce(host: string, port: number): Promise<boolean> {
    const target = joinHostPort(host, port);
    const answer = answers.get(target) ?? ask?.(host, port) ?? Promise.resolve(false);
    answers.set(target, answer);
    answer.catch(() => answers.delete(target));
    return answer;
  }

  function deny(message: string): never {
    onDenied?.(message);
    throw new DeniedError(message);
  }

  async function addressesOf(host: string, port: number): Promise<string[]> {
    if (isIP(host)) return [host];
    if (isLocalhost(host)) return ["127.0.0.1", "::1"];
    const addresses = await lookup(host).catch(() => []);
    // On many company networks only the proxy can resolve a name from outside.
    const hasProxy = (): boolean => SCHEMES.some((scheme) => upstreamFor(scheme, { host, port, addresses }));
    if (!addresses.length && !hasProxy()) throw unknownHost(host);
    return addresses;
  }

  return {
    async admit(written, port, signal): Promise<string[]> {
      signal.throwIfAborted();
      const host = normalizeHost(written);
      if (!host || !isPort(port)) {
        deny(`Cannot connect to ${JSON.stringify(`${written}:${port}`.slice(0, 300))}: it is not a host and port.`);
      }
      const target = joinHostPort(host, port);
      const refuse = (reason: string): never =>
        deny(`Cannot connect to ${target}: ${reason}. To allow it, run with --allow-host ${target}`);
      const isIn = (patterns: string[]): boolean => patterns.some((pattern) => hostMatches(pattern, host, port));
      const [isFlagged, isPrivate] = [isIn(privateHosts), isPrivateHost(host)];

      // This comes before the look-up, since a DNS query alone can carry data out.
      if (!isFlagged && (isPrivate || !isIn(hosts)) && !await untilAborted(askOnce(host, port), signal)) {
        refuse(isPrivate ? "it is a private address" : "this run was not granted that host");
      }
      const addresses = await untilAborted(addressesOf(host, port), signal);
      // Whoever approved an innocent name did not approve the private address behind it.
      const hidden = isFlagged || isPrivate ? undefined : addresses.find((address) => !isPublicAddress(address));
      if (hidden !== undefined) refuse(`it resolves to the private address ${hidden}`);
      return addresses;
    },
  };
}

async function lookUp(name: string): Promise<string[]> {
  return (await systemLookup(name, { all: true })).map(({ address }) => address);
}
