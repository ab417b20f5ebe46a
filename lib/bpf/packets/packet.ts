import { concatBytes } from "../../bytes/source.ts";

/** One packet of a capture file or a hex dump. */
export interface Packet {
  /** From the Ethernet header on. A packet that was captured without one gets one with zeros for its addresses. */
  readonly data: Uint8Array;
  /** How many bytes at its end the capture left out, as `tcpdump -s` does. */
  readonly missingBytes: number;
}

export const ETHERNET_HEADER_BYTES = 14;
export const ETHER_TYPE = { IPV4: 0x0800, IPV6: 0x86dd } as const;

/** Without `etherType`, the payload must be an IP packet, whose version tells. */
export function withEthernetHeader(payload: Uint8Array, etherType?: number): Uint8Array {
  const type = etherType ?? (payload[0] >> 4 === 6 ? ETHER_TYPE.IPV6 : ETHER_TYPE.IPV4);
  return concatBytes([new Uint8Array(12), Uint8Array.of(type >> 8, type), payload]);
}

/** Whether the bytes start with an IP header whose length field counts exactly these bytes. */
export function isBareIp(bytes: Uint8Array): boolean {
  const lengthAt = (offset: number) => bytes[offset] << 8 | bytes[offset + 1];
  const version = bytes[0] >> 4;
  return version === 4 ? lengthAt(2) === bytes.length : version === 6 && lengthAt(4) + 40 === bytes.length;
}
