// Go that calls C, and C that calls back.
package main

// #cgo CFLAGS: -I../.. -D_GNU_SOURCE
// #include "outside.h"
import "C"

import "os"

var sink uint64

//go:noinline
func burnInGo() {
	for i := uint64(0); i < 200000000; i++ {
		sink = sink*3 + i
	}
}

//export calledBack
func calledBack() {
	burnInGo()
}

//go:noinline
func enterC(scenario string) {
	switch scenario {
	case "call":
		C.c_outer()
	case "junk":
		C.c_without_frame_pointer()
	case "callback":
		C.c_call_back()
	case "thread":
		C.c_call_back_from_thread()
	}
}

func main() {
	enterC(os.Args[1])
}
