package layers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/millrace/millrace/internal/testenv"
)

func TestAnotherModuleImportsEventsWithoutCgo(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	ours, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	dir, goLine := t.TempDir(), regexp.MustCompile(`(?m)^go .*`).Find(ours)
	for name, text := range map[string]string{
		"go.mod":  fmt.Sprintf("module sender\n%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", goLine, filepath.Clean(module), root),
		"main.go": fmt.Sprintf("package main\nimport %q\nfunc main() { print(events.Event{Verb: `paid`}.Verb) }\n", module+"events"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// With an empty module cache and no proxy, any other module that it needed would fail the build.
	run := exec.Command(testenv.Require(t, "go"), "run", ".")
	run.Dir, run.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off", "GOWORK=off", "GOMODCACHE="+t.TempDir())
	if out, err := run.CombinedOutput(); err != nil || string(out) != "paid" {
		t.Errorf("%v: %s", err, out)
	}
}
