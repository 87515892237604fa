package cli

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// stamped is set by the linker, in scripts/release and the Dockerfile.
var stamped string

type versionCommand struct{}

func (versionCommand) Run(a *app) error {
	_, err := fmt.Fprintln(a.stdout, "millrace", version())
	return err
}

// version is the release's, or else what the Go toolchain made of the module's tag or commit.
func version() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
