Thread 1 (LWP 575):
#0  0x00000055000104dc in store (value=...) at crash.c:35
#1  0x00000055000104dc in leaf (value=...) at crash.c:39
#2  0x0000005500010518 in variable (size=...) at crash.c:45
#3  0x0000005500010544 in fatal (size=...) at crash.c:50
#4  0x000000550001056c in last_call (size=...) at crash.c:56
#5  0x000000550001069c in main (mode=...) at crash.c:97
#6  0x00000055000104b0 in _start ()

Thread 2 (LWP 577):
#0  0x00000055000105ac in spin () at crash.c:75
#1  0x00000055000105bc in worker () at crash.c:79
#2  0x00000055000104c8 in spawn ()
