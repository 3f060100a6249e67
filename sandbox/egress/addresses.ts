import net from "node:net";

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

/** All public IPv6 lies in one block, except for these: Teredo and other protocols, examples, 6to4. */
const GLOBAL_V6 = "2000::/3";
const SPECIAL_V6 = ["2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"];

/** Mapped and NAT64 addresses lead to the IPv4 address in their last 32 bits. */
const IPV4_PREFIXES = ["::ffff:", "64:ff9b::"];

/** They are made on first use, since node:net is slow to load. */
let lists: { routable: net.BlockList; special: net.BlockList } | undefined;

/** Whether an IP address is on the open internet. Anything that is not an address is not. */
export function isPublicAddress(address: string): boolean {
  if (!net.isIP(address) || address.includes("%")) return false;
  lists ??= {
    routable: blockList([GLOBAL_V6, ...asIpv6("0.0.0.0/0")]),
    special: blockList([...SPECIAL_V6, ...SPECIAL_V4.flatMap(asIpv6)]),
  };
  const ipv6 = net.isIPv4(address) ? `::ffff:${address}` : address;
  return lists.routable.check(ipv6, "ipv6") && !lists.special.check(ipv6, "ipv6");
}

function asIpv6(block: string): string[] {
  const [network, bits] = block.split("/");
  return IPV4_PREFIXES.map((prefix) => `${prefix}${network}/${96 + Number(bits)}`);
}

function blockList(blocks: string[]): net.BlockList {
  const list = new net.BlockList();
  for (const [network, bits] of blocks.map((block) => block.split("/"))) list.addSubnet(network!, Number(bits), "ipv6");
  return list;
}
