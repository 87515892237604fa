//go:build !unix

package main

import "os"

// peakMemory is 0, for unknown: only Unix reports it for a process that has ended.
func peakMemory(*os.ProcessState) int64 { return 0 }

func forgetPeak() {}
