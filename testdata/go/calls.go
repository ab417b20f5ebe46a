// Prints what Go's own runtime makes of an address in two inlined calls. With an argument it panics there instead.
package main

import (
	"os"
	"runtime"
)

//go:noinline
func report(pointer *int) int {
	callers := make([]uintptr, 8)
	callers = callers[:runtime.Callers(2, callers)]
	frames := runtime.CallersFrames(callers)
	println(callers[0])
	for frame, _ := frames.Next(); frame.Function != "runtime.main"; frame, _ = frames.Next() {
		println(frame.Function, frame.File, frame.Line)
	}
	return *pointer
}

func inner(pointer *int) int { return report(pointer) }

func outer(pointer *int) int {
	return inner(pointer)
}

func main() {
	var pointer *int
	if len(os.Args) == 1 {
		pointer = new(int)
	}
	outer(pointer)
}
