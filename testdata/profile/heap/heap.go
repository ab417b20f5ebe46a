// Allocates a few large blocks and many small ones, and writes its heap profile.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [1003][]byte

//go:noinline
func few() {
	for i := 0; i < 3; i++ {
		kept[i] = make([]byte, 1<<20)
	}
}

//go:noinline
func many() {
	for i := 3; i < 1003; i++ {
		kept[i] = make([]byte, 64)
	}
}

func main() {
	runtime.MemProfileRate = 1
	few()
	many()
	runtime.GC()
	pprof.Lookup("heap").WriteTo(os.Stdout, 0)
}
