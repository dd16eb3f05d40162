// True shares of 60, 30 and 10% of two seconds of CPU time.
package main

import (
	"syscall"
	"time"
)

var sum int

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func burn(amount time.Duration) {
	for until := cpuTime() + amount; cpuTime() < until; {
		for i := 0; i < 1000000; i++ {
			sum += i
		}
	}
}

//go:noinline
func sixty() { burn(1200 * time.Millisecond) }

//go:noinline
func thirty() { burn(600 * time.Millisecond) }

//go:noinline
func ten() { burn(200 * time.Millisecond) }

func main() {
	sixty()
	thirty()
	ten()
}
