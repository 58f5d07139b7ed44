// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Calls with frames and without, between two breakpoints.
package main

import "runtime"

//go:noinline
func frameless(x int) int { return x*31 + 1 }

// With no check of the stack, the scheduler cannot step in.
//
//go:noinline
//go:nosplit
func inner(x int) int {
	var locals [40]int
	locals[x&7] = frameless(x)
	return locals[x&3]
}

//go:noinline
//go:nosplit
func outer(x int) int { return inner(x) + inner(x+1) }

func init() { runtime.LockOSThread() }

func main() {
	runtime.Breakpoint()
	outer(5)
	runtime.Breakpoint()
}
