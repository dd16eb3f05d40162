// Scenarios whose stacks are known, chosen by the first argument. The second is their CPU time.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink uint64
var kept [][]*int

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func repeat(work func()) {
	length, _ := time.ParseDuration(os.Args[2])
	for until := cpuTime() + length; cpuTime() < until; {
		work()
	}
}

func mix(x uint64) uint64 {
	return (x ^ x>>29) * 0x9e3779b97f4a7c15 * (x | 1) * (x | 3) // the inlined line
}

// Keeps no frame, so a walk by frame pointers would miss its caller.
//
//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		x = mix(x) // the line of the call
	}
	return x
}

//go:noinline
func middle() {
	sink += leaf(sink + 1)
}

//go:noinline
func tiny(x uint64) uint64 {
	return x + 1
}

//go:noinline
func small(x uint64) uint64 {
	return tiny(x) + 1
}

//go:noinline
func calls() {
	for i := 0; i < 100000; i++ {
		sink = small(sink)
	}
}

//go:noinline
func clock() {
	for i := 0; i < 10000; i++ {
		sink += uint64(time.Now().UnixNano())
	}
}

//go:noinline
func allocate() {
	block := make([]*int, 20000)
	for i := range block {
		block[i] = new(int)
	}
	kept = append(kept[len(kept)/16:], block)
}

//go:noinline
func fault(pointer *uint64) uint64 {
	return *pointer // the line that faults
}

//go:noinline
func recovering() {
	defer func() {
		recover()
		middle()
	}()
	sink += fault(nil)
}

//go:noinline
func yield() {
	for i := 0; i < 1000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func descend(depth int) int {
	var pad [64]int
	if depth > 0 {
		pad[depth%64] = descend(depth - 1)
	}
	return pad[0]
}

//go:noinline
func grow() {
	done := make(chan int)
	go func() { done <- descend(50) }()
	<-done
}

//go:noinline
func recurse(depth int) {
	if depth > 1 {
		recurse(depth - 1)
	} else {
		repeat(middle)
	}
}

func deep() {
	recurse(10000)
}

// Each stop of the world interrupts the spinning goroutine by a signal.
func preempt() {
	var statistics runtime.MemStats
	runtime.Gosched()
	runtime.ReadMemStats(&statistics)
}

func spin() {
	for {
		middle()
	}
}

func main() {
	if os.Args[1] == "preempt" {
		runtime.GOMAXPROCS(2)
		go spin()
	}
	repeat(map[string]func(){
		"leaf": middle, "calls": calls, "clock": clock, "allocate": allocate,
		"panic": recovering, "yield": yield, "grow": grow, "preempt": preempt, "deep": deep,
	}[os.Args[1]])
}
