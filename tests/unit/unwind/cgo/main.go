// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Go calls C, which calls Go, which calls C, between two breakpoints.
package main

// int twice(int number);
// void sort(void);
import "C"
import "runtime"

//export inGo
func inGo(number C.int) C.int { return C.twice(number) }

func init() { runtime.LockOSThread() }

func main() {
	// So that the stack has grown, and the loader has bound every function.
	C.sort()
	runtime.Breakpoint()
	C.sort()
	runtime.Breakpoint()
}
