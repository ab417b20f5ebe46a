// The link-layer headers that a capture may have, each of which is replaced by an Ethernet header.
import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { concatBytes } from "../../bytes/source.ts";
import { ETHER_TYPE, isBareIp } from "./packet.ts";

/** LINKTYPE_ values. */
const LINK = { NULL: 0, ETHERNET: 1, RAW: 101, LINUX_SLL: 113, LINUX_SLL2: 276 } as const;
/** By LINKTYPE_ value: the length of the link's header, and where in it the EtherType is. */
const HEADERS: Readonly<Record<number, { readonly bytes: number; readonly typeAt?: number }>> = {
  [LINK.NULL]: { bytes: 4 },
  12: { bytes: 0 }, // RAW, by its old number
  [LINK.RAW]: { bytes: 0 },
  108: { bytes: 4 }, // LOOP
  [LINK.LINUX_SLL]: { bytes: 16, typeAt: 14 },
  228: { bytes: 0 }, // IPV4
  229: { bytes: 0 }, // IPV6
  [LINK.LINUX_SLL2]: { bytes: 20, typeAt: 0 },
};
const ARP_OVER_ETHERNET = "000108000604";
/** How each header starts, in hex. The first that fits is taken. */
const SIGNATURES: readonly (readonly [linkType: number, start: RegExp])[] = [
  // Two addresses, and then IPv4, IPv6 or ARP with the start of its own header, or a VLAN tag and one of those.
  [LINK.ETHERNET, /^.{24}((8100|88a8)....)*(08004[5-f]|86dd6|08060001)/],
  // The direction, the device's type, and the length of its address.
  [LINK.LINUX_SLL, /^000[0-7](?!0000)(0[0-3]..|fff[ef])00(0[0-8]|10)/],
  // The protocol, two reserved bytes, the device's index, and then the same three in another order.
  [LINK.LINUX_SLL2, /^(?!0000)....0000(?!0{8})00.{6}(?!0000)(0[0-3]..|fff[ef])0[0-7](0[0-8]|10)/],
  // The address family in the host's byte order. Each BSD has its own number for IPv6.
  [LINK.NULL, /^(020000004|1[8ce]0000006)/],
];
const SIGNATURE_BYTES = 32;

export function asEthernet(linkType: number, bytes: Uint8Array, place: ErrorPlace): Uint8Array {
  if (linkType === LINK.ETHERNET) return bytes;
  const header = HEADERS[linkType];
  if (!header) {
    const cause =
      `its link type is ${linkType}, and only Ethernet, raw IP, loopback and Linux cooked are read`;
    throw new ObjscopeError("unsupported", cause, place);
  }
  const { typeAt } = header;
  const payload = bytes.subarray(header.bytes);
  const type = typeAt === undefined
    ? etherTypeOf(payload) ?? ETHER_TYPE.IPV4
    : bytes[typeAt] << 8 | bytes[typeAt + 1];
  return concatBytes([new Uint8Array(12), Uint8Array.of(type >> 8, type), payload]);
}

/**
 * tcpdump's text does not say which header its bytes start with: with `-xx` it is the device's, which for `-i any`
 * is a cooked one, and with `-x` there is none. So each packet is told by its bytes, or else by the other packets.
 */
export function tcpdumpPacketsAsEthernet(packets: readonly Uint8Array[], place: ErrorPlace): Uint8Array[] {
  const linkTypes = packets.map(linkTypeOf);
  // An IP packet that was cut or padded shows only by its first byte, which an Ethernet address may have too.
  const usual = linkTypes.find((type) => type !== undefined) ??
    (packets.every((bytes) => bytes[0] === 0x45 || isLikeIpv6(bytes)) ? LINK.RAW : LINK.ETHERNET);
  return packets.map((bytes, index) => {
    const linkType = linkTypes[index] ?? usual;
    if (linkType === LINK.RAW && etherTypeOf(bytes) === undefined) {
      const cause = `packet ${index + 1} has no link header, and is neither IP nor ARP: use tcpdump -xx`;
      throw new ObjscopeError("malformed", cause, place);
    }
    return asEthernet(linkType, bytes, place);
  });
}

function linkTypeOf(bytes: Uint8Array): number | undefined {
  if (isBareIp(bytes) || etherTypeOf(bytes) === ETHER_TYPE.ARP) return LINK.RAW;
  const start = bytes.subarray(0, SIGNATURE_BYTES).toHex();
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

/** Whether the version is 6, and the source is a global, a unique local or a link-local address. */
function isLikeIpv6(bytes: Uint8Array): boolean {
  return /^6.{15}(2|f[cd]|fe80)/.test(bytes.subarray(0, SIGNATURE_BYTES).toHex());
}

/** The protocol of a packet that has no link header. */
function etherTypeOf(payload: Uint8Array): number | undefined {
  if (payload.subarray(0, 6).toHex() === ARP_OVER_ETHERNET) return ETHER_TYPE.ARP;
  return { 4: ETHER_TYPE.IPV4, 6: ETHER_TYPE.IPV6 }[payload[0] >> 4];
}
