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

var kept [1000]map[int]string

// Keeps the collector, and so the threads' own stacks, busy.
func litter() {
	for i := 0; ; i++ {
		kept[i%len(kept)] = map[int]string{i: fmt.Sprint(i)}
	}
}

func main() {
	go worker()
	go litter()
	fmt.Println("ready")
	select {}
}
