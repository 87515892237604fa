package cli

import (
	"fmt"
	"runtime/debug"
	"strings"
)

type versionCommand struct{}

func (versionCommand) Run(a *app) error {
	_, err := fmt.Fprintln(a.stdout, "millrace", version())
	return err
}

// version is what the Go toolchain stamped from the module's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return untagged
}

// untagged is the version of a build from outside a checkout. The Dockerfile sets it, so that workers can tell images apart.
var untagged = "devel"
