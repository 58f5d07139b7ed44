// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Says "ready", and spins until killed: in C, in Go that C has called, and in C that that has called.
package main

// void in_c(void);
// void call_back(void);
import "C"
import "fmt"

var sink int

//go:noinline
func spin() {
	for i := 0; i < 200000; i++ {
		sink += i
	}
}

//export inGo
func inGo() {
	spin()
	C.in_c()
}

func main() {
	fmt.Println("ready")
	for {
		C.in_c()
		C.call_back()
	}
}
