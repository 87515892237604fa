//go:build unix

package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// peakMemory is the most that a process, or any one of its children, held. Linux starts a child's count
// from its parent's, so the harness keeps small: inputs are streamed, and DuckDB runs in a child.
func peakMemory(state *os.ProcessState) int64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	switch {
	case !ok:
		return 0
	case runtime.GOOS == "darwin":
		return usage.Maxrss
	default:
		return usage.Maxrss * 1024
	}
}

// forgetPeak keeps what the harness held for an earlier benchmark out of later children's counts.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Only Linux has the file, or the need.
}
