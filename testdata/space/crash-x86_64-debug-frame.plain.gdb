Thread 1 (LWP 600):
#0  0x00007fe55d8862e7 in store (value=...) at crash.c:35
#1  0x00007fe55d8862e7 in leaf (value=...) at crash.c:39
#2  0x00007fe55d88631b in variable (size=...) at crash.c:45
#3  0x00007fe55d886336 in fatal (size=...) at crash.c:50
#4  0x00007fe55d88635c in last_call (size=...) at crash.c:56
#5  0x00007fe55d886484 in main (mode=...) at crash.c:97
#6  0x00007fe55d8862ac in _start ()
