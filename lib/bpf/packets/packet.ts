/** One packet of a capture file or a hex dump. */
export interface Packet {
  /** From the Ethernet header on. A packet that was captured without one gets one with zeros for its addresses. */
  readonly data: Uint8Array;
  /** How many bytes at its end the capture left out, as `tcpdump -s` does. */
  readonly missingBytes: number;
}

export const ETHERNET_HEADER_BYTES = 14;
export const ETHER_TYPE = { IPV4: 0x0800, ARP: 0x0806, IPV6: 0x86dd } as const;

/** Whether the bytes start with an IP header whose length field counts exactly these bytes. */
export function isBareIp(bytes: Uint8Array): boolean {
  const lengthAt = (offset: number) => bytes[offset] << 8 | bytes[offset + 1];
  const version = bytes[0] >> 4;
  return version === 4 ? lengthAt(2) === bytes.length : version === 6 && lengthAt(4) + 40 === bytes.length;
}
