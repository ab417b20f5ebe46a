Thread 1 (LWP 555):
#0  0x00007f72515994d7 in store (value=...) at crash.c:35
#1  0x00007f72515994d7 in leaf (value=...) at crash.c:39
#2  0x00007f725159950b in variable (size=...) at crash.c:45
#3  0x00007f7251599526 in fatal (size=...) at crash.c:50
#4  0x00007f725159954c in last_call (size=...) at crash.c:56
#5  0x00007f7251599556 in handler (signal=...) at crash.c:60
#6  <signal handler called>
#7  0x00007f7251599560 in first_instruction (target=...) at crash.c:66
#8  0x00007f7251599617 in main (mode=...) at crash.c:89
#9  0x00007f725159949c in _start ()
