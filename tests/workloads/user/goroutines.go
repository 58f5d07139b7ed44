// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

// Says "ready", and spins in a goroutine until killed.
package main

import "fmt"

var total int

//go:noinline
func leaf(count int) {
	for i := 0; i < count; i++ {
		total += i * i
	}
}

//go:noinline
func middle() {
	leaf(100000)
}

func worker() {
	for {
		middle()
	}
}

func main() {
	go worker()
	fmt.Println("ready")
	select {}
}
