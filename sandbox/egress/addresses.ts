import { isIPv4, isIPv6 } from "node:net";

/** IANA's special-purpose blocks: this machine, private networks, cloud metadata, examples, multicast, reserved. */
const SPECIAL_V4 = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "168.63.129.16/32", // Azure's platform service, which looks public.
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.0.2.0/24",
  "192.88.99.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "198.51.100.0/24",
  "203.0.113.0/24",
  "224.0.0.0/3",
];

/** All public IPv6 lies in one block, less these: Teredo and other protocols, examples, 6to4. */
const GLOBAL_V6 = "2000::/3";
const SPECIAL_V6 = ["2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"];

/** Mapped and NAT64 addresses, which lead to the IPv4 address in their last 32 bits. */
const CARRIERS_OF_V4 = ["::ffff:0:0/96", "64:ff9b::/96"];

/** Whether an IP address is on the open internet. Anything that is not an address is not. */
export function isPublicAddress(address: string): boolean {
  const isV6 = isIPv6(address) && !address.includes("%");
  if (!isV6 && !isIPv4(address)) return false;
  const bits = bitsOf(address);
  if (isV6 && !isInAny(bits, CARRIERS_OF_V4)) return isInAny(bits, [GLOBAL_V6]) && !isInAny(bits, SPECIAL_V6);
  return !isInAny(bits.slice(-32), SPECIAL_V4);
}

function isInAny(bits: string, blocks: string[]): boolean {
  return blocks.some((block) => {
    const [network = "", length] = block.split("/");
    return bits.startsWith(bitsOf(network).slice(0, Number(length)));
  });
}

function bitsOf(address: string): string {
  if (isIPv4(address)) return address.split(".").map((byte) => Number(byte).toString(2).padStart(8, "0")).join("");
  // The URL parser rewrites a dotted tail as two groups.
  const [head = "", tail = ""] = new URL(`http://[${address}]`).hostname.slice(1, -1).split("::").map((groups) =>
    groups.split(":").filter(Boolean).map((group) => parseInt(group, 16).toString(2).padStart(16, "0")).join("")
  );
  return head + tail.padStart(128 - head.length, "0");
}
