Thread 1 (LWP 565):
#0  0x0000000000000000 in ?? ()
#1  0x00007f70f17bf57a in call_nothing () at crash.c:70
#2  0x00007f70f17bf61e in main (mode=...) at crash.c:91
#3  0x00007f70f17bf49c in _start ()
