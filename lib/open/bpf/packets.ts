import { readCapture } from "../../bpf/packets/capture.ts";
import { readHexText, textIn } from "../../bpf/packets/hex_text.ts";
import type { Packet } from "../../bpf/packets/packet.ts";
import { uncompressed } from "../../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { memorySource } from "../../bytes/source.ts";
import { readFileOrPipe } from "../../host/file.ts";

export type { Packet };

/**
 * Reads packets for a BPF test run. The input is a pcap or pcapng file, the text of `xxd`, `tcpdump -xx` or
 * `hexdump -C`, bare hex digits, or the bytes of one packet. It may be compressed. Any other text is
 * refused. The path `-` is standard input. `name` is what messages call bytes.
 *
 * @example
 * readPackets("dns.pcap").map(({ data }) => loaded.run("filter", { data }).action)
 */
export function readPackets(input: string | Uint8Array, options: { readonly name?: string } = {}): Packet[] {
  if (typeof input !== "string" && !(input instanceof Uint8Array)) {
    throw new ObjscopeError("usage", "Cannot read packets from that: expected a path or a Uint8Array");
  }
  const place = { path: options.name ?? (typeof input === "string" ? input : "the input") };
  const given = typeof input === "string" ? readFileOrPipe(input, "bpfCaptureBytes") : input;
  const source = uncompressed(memorySource(given, place.path));
  checkLimit("bpfCaptureBytes", source.size, "the size of the packets", place);
  const bytes = source.read(0, source.size);
  const captured = readCapture(bytes, place);
  if (captured) return captured;
  const text = bytes.length > 0 ? textIn(bytes) : undefined;
  const packets = text === undefined ? [bytes] : readHexText(text, place);
  if (!packets) {
    const cause =
      "this is text, but no hex dump: give bytes, a pcap file, or the output of xxd or tcpdump -xx";
    throw new ObjscopeError("malformed", cause, place);
  }
  return packets.map((data) => {
    checkLimit("bpfTestInputBytes", data.length, "the size of a packet", place);
    return { data, missingBytes: 0 };
  });
}
