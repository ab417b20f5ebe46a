Thread 1 (LWP 610):
#0  0x00007f160f1da3a7 in leaf ()
#1  0x00007f160f1da3db in variable ()
#2  0x00007f160f1da3f9 in fatal ()
#3  0x00007f160f1da41f in last_call ()
#4  0x00007f160f1da554 in main ()
#5  0x00007f160f1da36c in _start ()
