import { dirname } from "node:path";
import { arrange, inPlace, pinnedFolders, type Rule } from "../rules.ts";

/** Every host, or only these TCP ports on loopback and the unix sockets in one folder. */
export type SeatbeltNetwork = "all" | { ports: number[]; socketFolder: string };

/**
 * `(deny default)` is reported to leave some operations open. These would let a command read another process's
 * variables, agentcore's keys among them, link or clone a hidden file into view, call an XPC service, and change a file
 * that it opened only for reading (F_MAKECOMPRESSED and F_TRANSFEREXTENTS).
 */
const DENIED = `(version 1)
(deny default)
(deny process-info*)
(deny file-link file-clone)
(deny mach-lookup (xpc-service-name-prefix ""))
(deny system-fcntl (fcntl-command 80 110))`;

/**
 * What any program needs in order to start. Services that could act for it, such as launchd, stay denied. So does
 * com.apple.bsd.dirhelper, since only then do mktemp and xcrun use TMPDIR.
 */
const BASE = `(allow process-exec process-fork)
(allow signal process-info* (target self) (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.maxproc" "kern.ngroups"
    "kern.secure_kernel" "kern.usrstack64"
    "kern.version" "sysctl.proc_cputype" "sysctl.proc_translated" "vm.loadavg"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom") (subpath "/private/var/db/timezone" "/private/var/select"))
(allow file-read-metadata (literal "/etc" "/tmp" "/var" "/dev" "/private" "/private/var" "/private/var/db"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
(allow file-read* file-write-data (literal "/dev/stdin" "/dev/stdout" "/dev/stderr"))`;

/** /usr/bin/git, python3 and make look up the chosen Xcode, and whether its licence was accepted. */
const XCODE =
  `(allow file-read* (literal "/Library/Preferences/com.apple.dt.Xcode.plist" "/private/var/db/xcode_select_link"))
(allow file-read-metadata (literal "/Library/Preferences"))`;

/** Apple's bash ignores TMPDIR for these. It first asks whether it may write the folder, which cannot be listed. */
const HERE_DOCUMENTS = `(allow file-read-metadata file-write-data (literal "/private/var/tmp"))
(allow file-read* file-write* (regex #"^/private/var/tmp/sh-thd[-.0-9A-Za-z]*$"))`;

/** Only a terminal that the command made carries this extension, so the user's own stay closed. */
const TERMINALS = `(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))`;

/** Name look-ups and certificate checks are services on macOS. Other unix sockets, such as Docker's, stay closed. */
const ONLINE = `(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow file-read-metadata (literal "/private/var/run" "/private/var/run/mDNSResponder"))
(allow file-read* (literal "/private/var/run/resolv.conf"))
(allow sysctl-read (sysctl-name-prefix "net.routetable."))
(allow mach-lookup (global-name "com.apple.dnssd.service" "com.apple.networkd" "com.apple.trustd.agent"
  "com.apple.ocspd" "com.apple.SecurityServer"
  "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))`;

/**
 * A profile for sandbox-exec. Of the lines that match, the last decides, so outer paths come first.
 * Seatbelt checks each of the `links` on the way to a path, as well as the path itself.
 */
export function seatbeltProfile(rules: Rule[], network: SeatbeltNetwork, links: string[] = []): string {
  const arranged = arrange(inPlace(rules));
  const shown = arranged.filter((rule) => rule.access !== "hidden").map((rule) => rule.path);
  const above = new Set([...links, ...[...shown, ...links].flatMap(ancestors)]);
  // A writable folder is no mount here, so a command could put a link in its place, which agentcore would then follow.
  const roots = arranged.filter((rule) => rule.access === "write").map((rule) => rule.path);
  const pinned = new Set([...roots, ...pinnedFolders(arranged)]);
  return [
    DENIED,
    BASE,
    TERMINALS,
    XCODE,
    HERE_DOCUMENTS,
    ...arranged.flatMap(ruleLines),
    // Resolving a path looks at each folder above it, without listing that folder.
    ...[...above].map((path) => `(allow file-read-metadata (literal ${quote(path)}))`),
    ...[...pinned].map((path) => `(deny file-write-unlink (literal ${quote(path)}))`),
    ...networkLines(network),
  ].join("\n");
}

function ruleLines({ path, access }: Rule): string[] {
  const filter = `(subpath ${quote(path)})`;
  return [
    `(${access === "hidden" ? "deny" : "allow"} file-read* file-map-executable file-clone ${filter})`,
    `(${access === "write" ? "allow" : "deny"} file-write* file-link ${filter})`,
  ];
}

function networkLines(network: SeatbeltNetwork): string[] {
  if (network === "all") return [ONLINE];
  const sockets = `(subpath ${quote(network.socketFolder)})`;
  return [
    `(allow system-socket (socket-domain AF_UNIX))`,
    `(allow network-bind network-inbound (local ip "localhost:*") (local unix-socket ${sockets}))`,
    `(allow network-outbound (remote unix-socket ${sockets}))`,
    // Loopback is the host's, so "localhost:*" would open each of the user's services as well.
    ...network.ports.map((port) => `(allow network-outbound (remote tcp "localhost:${port}"))`),
  ];
}

function ancestors(path: string): string[] {
  return path === "/" ? [] : [...ancestors(dirname(path)), dirname(path)];
}

function quote(path: string): string {
  return `"${path.replace(/[\\"]/g, "\\$&")}"`;
}
