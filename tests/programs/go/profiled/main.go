// Writes Go's own CPU and heap profiles of a known load.
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var kept [][]byte

func cpuMicroseconds() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Sec*1e6 + usage.Utime.Usec
}

func mix(x uint64) uint64 {
	return x*x + x>>3 + 1
}

//go:noinline
func spin() (x uint64) {
	for cpuMicroseconds() < 500e3 {
		for i := 0; i < 1e6; i++ {
			x = mix(x)
		}
	}
	return x
}

//go:noinline
func hoard() {
	for i := 0; i < 2000; i++ {
		kept = append(kept, make([]byte, 16<<10))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func main() {
	check(pprof.StartCPUProfile(create("cpu.pprof")))
	spin()
	pprof.StopCPUProfile()
	hoard()
	runtime.GC()
	check(pprof.WriteHeapProfile(create("heap.pprof")))
}
