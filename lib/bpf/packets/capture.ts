// Capture files: pcap, and pcapng.
import { Cursor } from "../../bytes/cursor.ts";
import type { ErrorPlace } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { bytesToHex } from "../../bytes/text.ts";
import { asEthernet } from "./links.ts";
import type { Packet } from "./packet.ts";

type AddPacket = (linkType: number, bytes: Uint8Array, lengthOnWire: number) => void;

const PCAP_MAGIC = /^(d4c3b2a1|a1b2c3d4|4d3cb2a1|a1b23c4d)$/;
const BLOCK = { SECTION: 0x0a0d0d0a, INTERFACE: 1, OLD_PACKET: 2, SIMPLE_PACKET: 3, PACKET: 6 } as const;

/** Undefined if the bytes are no capture file. */
export function readCapture(bytes: Uint8Array, place: ErrorPlace): Packet[] | undefined {
  const magic = bytesToHex(bytes.subarray(0, 4));
  const read = PCAP_MAGIC.test(magic) ? readPcap : magic === "0a0d0d0a" ? readPcapng : undefined;
  if (!read) return undefined;
  const packets: Packet[] = [];
  read(bytes, place, (linkType, captured, lengthOnWire) => {
    const data = asEthernet(linkType, captured, place);
    const count = packets.push({ data, missingBytes: Math.max(0, lengthOnWire - captured.length) });
    checkLimit("bpfTestPackets", count, "the number of packets", place);
  });
  return packets;
}

function readPcap(bytes: Uint8Array, place: ErrorPlace, add: AddPacket): void {
  const cursor = new Cursor(bytes, bytes[0] === 0xa1 ? "big" : "little", place);
  // The high bits of this word describe the frame check sequence.
  const linkType = cursor.sub(24, "the capture file's header").seek(20).u32() & 0xffff;
  while (cursor.remaining > 0) {
    const header = cursor.sub(16, "a packet's header").seek(8);
    const [captured, lengthOnWire] = [header.u32(), header.u32()];
    add(linkType, cursor.bytes(captured, "a packet"), lengthOnWire);
  }
}

function readPcapng(bytes: Uint8Array, place: ErrorPlace, add: AddPacket): void {
  let cursor = new Cursor(bytes, "little", place);
  let linkTypes: number[] = [];
  for (let start = 0; start < bytes.length;) {
    const type = cursor.seek(start).u32();
    if (type === BLOCK.SECTION) {
      // Each section has its own byte order and interfaces.
      cursor = new Cursor(bytes, bytes[start + 8] === 0x1a ? "big" : "little", place).seek(start + 4);
      linkTypes = [];
    }
    const length = cursor.u32();
    if (length < 12 || length % 4 !== 0) cursor.fail(`a block has a length of ${length}`);
    const body = cursor.sub(length - 12, "a block");
    const linkOf = (index: number) => linkTypes[index] ?? cursor.fail("a packet has no interface");
    if (type === BLOCK.INTERFACE) linkTypes.push(body.u16());
    else if (type === BLOCK.SIMPLE_PACKET) {
      const lengthOnWire = body.u32();
      add(linkOf(0), body.bytes(Math.min(lengthOnWire, body.remaining)), lengthOnWire);
    } else if (type === BLOCK.PACKET || type === BLOCK.OLD_PACKET) {
      const linkType = linkOf(type === BLOCK.PACKET ? body.u32() : body.u16());
      const [captured, lengthOnWire] = [body.seek(12).u32(), body.u32()];
      add(linkType, body.bytes(captured, "a packet"), lengthOnWire);
    }
    start += length;
  }
}
