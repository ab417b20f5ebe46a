Thread 1 (LWP 588):
#0  0x0000000000000000 in ?? ()
#1  0x000000550001058c in call_nothing () at crash.c:70
#2  0x0000005500010630 in main (mode=...) at crash.c:91
#3  0x00000055000104b0 in _start ()
