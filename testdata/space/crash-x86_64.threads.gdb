Thread 1 (LWP 544):
#0  0x00007f820f4974d7 in store (value=...) at crash.c:35
#1  0x00007f820f4974d7 in leaf (value=...) at crash.c:39
#2  0x00007f820f49750b in variable (size=...) at crash.c:45
#3  0x00007f820f497526 in fatal (size=...) at crash.c:50
#4  0x00007f820f49754c in last_call (size=...) at crash.c:56
#5  0x00007f820f497674 in main (mode=...) at crash.c:97
#6  0x00007f820f49749c in _start ()

Thread 2 (LWP 545):
#0  0x00007f820f49759a in spin () at crash.c:75
#1  0x00007f820f4975a6 in worker () at crash.c:79
#2  0x00007f820f4974b9 in spawn ()
