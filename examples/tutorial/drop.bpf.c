/* Meant to drop IPv6 packets, but it reads the packet without checking its length. */
struct xdp_md { unsigned data, data_end; };
enum { XDP_DROP = 1, XDP_PASS };

__attribute__((section("xdp"), used)) int drop_ipv6(struct xdp_md *context) {
  unsigned char *packet = (void *)(long)context->data;
  return packet[12] == 0x86 ? XDP_DROP : XDP_PASS;
}

char LICENSE[] __attribute__((section("license"), used)) = "Dual MIT/GPL";
