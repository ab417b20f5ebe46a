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
