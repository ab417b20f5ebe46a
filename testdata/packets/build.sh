#!/bin/sh
# Rebuilds the fixtures: three UDP packets as each tool writes them. Needs wireshark-common, tcpdump and xxd.
set -eu
cd "$(dirname "$0")"

for port in 0035 0017 01bb; do
	printf '0200000000010200000000020800 450000380000000040110000 0a0000010a000002 3039%s00240000 %056d\n' $port 0
done | tr -d ' ' > three.hex
while read -r line; do echo "$line" | xxd -r -p | od -Ax -tx1 -v; done < three.hex > three.od
text2pcap -q -F pcap three.od three.pcap
editcap -F pcapng three.pcap three.pcapng
editcap -F nsecpcap -C 14 -L -T rawip three.pcap three-raw.pcap
for flag in x xx XX; do tcpdump -n -t -$flag -r three.pcap > three.tcpdump-$flag; done
mv three.tcpdump-XX three.tcpdump-ascii
head -n 1 three.hex | xxd -r -p | xxd > first.xxd

# A TCP packet with Ethernet's padding, an ARP request and an IPv6 packet, with each link header that tcpdump prints.
tr -d ' ' > mixed.hex <<END
0200000000010200000000020800 4500002800000000400600000a0000010a000002 3039001700000001000000005002006400000000 000000000000
0200000000010200000000020806 0001080006040001 0200000000020a000001 0000000000000a000002
02000000000102000000000286dd 6000000000081140 20010db8000000000000000000000001 20010db8000000000000000000000002 3039003600080000
END
# The arguments are the link type, the header in place of Ethernet's with \1 for the EtherType, and tcpdump's flag.
dump() {
	{
		printf 'a1b2c3d4 00020004 00000000 00000000 0000ffff %08x' "$1"
		sed -E "s/^.{24}(....)/$2/; s/ //g" mixed.hex | while read -r line; do
			printf '%016d%08x%08x%s' 0 $((${#line} / 2)) $((${#line} / 2)) "$line"
		done
	} | xxd -r -p | tcpdump -n -t "$3" -r -
}
dump 1 '&' -x > mixed.tcpdump-x
dump 113 '0000 0001 0006 0200000000020000 \1' -xx > mixed.tcpdump-sll
dump 276 '\1 0000 00000001 0001 00 06 0200000000020000' -xx > mixed.tcpdump-sll2
