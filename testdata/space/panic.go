// Faults in a function's first instruction, and aborts. Built by the tests.
package main

import "runtime/debug"

//go:noinline
func load(pointer *int) int { return *pointer } // line:load

//go:noinline
func outer(pointer *int) int {
	return load(pointer) + 1 // line:outer
}

func main() {
	debug.SetTraceback("crash")
	println(outer(nil)) // line:main
}
