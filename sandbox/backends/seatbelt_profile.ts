import { dirname } from "node:path";
import { arrange, inPlace, pinnedFolders, type Rule } from "../rules.ts";

export type Network = "none" | "all" | { proxyPort: number };

/** What any program needs in order to start. No service that could act for it, such as launchd or the keychain. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.secure_kernel" "kern.usrstack64"
    "kern.version" "sysctl.proc_translated" "vm.loadavg"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom") (subpath "/private/var/db/timezone" "/private/var/select"))
(allow file-read-metadata (literal "/etc" "/tmp" "/var" "/dev" "/private" "/private/var" "/private/var/db"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
(allow file-read* file-write-data (literal "/dev/stdin" "/dev/stdout" "/dev/stderr"))`;

/** Name look-ups and certificate checks are services on macOS. */
const ONLINE = `(allow network-outbound system-socket)
(allow mach-lookup (global-name "com.apple.dnssd.service" "com.apple.trustd.agent"
  "com.apple.SystemConfiguration.configd"))`;

/** A profile for sandbox-exec. Of the lines that match, the last decides, so outer paths come first. */
export function seatbeltProfile(rules: Rule[], network: Network): string {
  const arranged = arrange(inPlace(rules));
  const above = new Set(arranged.filter((rule) => rule.access !== "hidden").flatMap((rule) => ancestors(rule.path)));
  return [
    BASE,
    ...arranged.flatMap(ruleLines),
    // Resolving a path looks at each folder on the way, without listing it.
    ...[...above].map((path) => `(allow file-read-metadata (literal ${quote(path)}))`),
    ...pinnedFolders(arranged).map((path) => `(deny file-write-unlink (literal ${quote(path)}))`),
    ...networkLines(network),
  ].join("\n");
}

function ruleLines({ path, access }: Rule): string[] {
  const filter = `(subpath ${quote(path)})`;
  return [
    `(${access === "hidden" ? "deny" : "allow"} file-read* file-map-executable ${filter})`,
    `(${access === "write" ? "allow" : "deny"} file-write* file-link ${filter})`,
  ];
}

function networkLines(network: Network): string[] {
  if (network === "none") return [];
  return [network === "all" ? ONLINE : `(allow network-outbound (remote ip "localhost:${network.proxyPort}"))`];
}

function ancestors(path: string): string[] {
  return path === "/" ? [] : [...ancestors(dirname(path)), dirname(path)];
}

function quote(path: string): string {
  return `"${path.replace(/[\\"]/g, "\\$&")}"`;
}
