// Package released tests that what each release stored still opens whole.
package released

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/testenv"
)

var engines = []string{"duckdb", "postgres"}

// attention is the exit status while a hold is open or a record has been set aside.
const attention = 3

// folder is a project. Its database is empty for DuckDB.
type folder struct {
	*testing.T
	dir, database string
}

func newFolder(t *testing.T, engine string) folder {
	f := folder{T: t, dir: t.TempDir()}
	if engine == "postgres" {
		f.database = testenv.Postgres(t)
	}
	// So that the server's address is in no file.
	t.Setenv("MILLRACE_WAREHOUSE", f.database)
	t.Setenv("MILLRACE_ARCHIVE", "")
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// exits runs a command, and returns all that it printed.
func (f folder) exits(want int, args ...string) string {
	f.Helper()
	var stdout, stderr strings.Builder
	if got := cli.Main(append([]string{"-C", f.dir}, args...), &stdout, &stderr); got != want {
		f.Fatalf("%q ended with %d, not %d:\n%s%s", args, got, want, &stdout, &stderr)
	}
	if want == 1 {
		return stderr.String()
	}
	return stdout.String()
}

func (f folder) sql(query string) string {
	f.Helper()
	return f.exits(0, "sql", "--format", "csv", query)
}

func (f folder) write(name, text string) {
	path := filepath.Join(f.dir, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o755))
	f.check(os.WriteFile(path, []byte(text), 0o644))
}

// withPipeline is for what has no command.
func (f folder) withPipeline(use func(*pipeline.Pipeline)) {
	pipe := must(pipeline.Open(f.Context(), must(project.Load(f.dir)), progress.Silent{}, "test"))
	defer pipe.Close()
	use(pipe)
}

func (f folder) program(name string, args ...string) string {
	f.Helper()
	var stderr strings.Builder
	command := exec.Command(testenv.Require(f, name), args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		f.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	return string(out)
}

func (f folder) expect(what, got string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.Errorf("%s: want %q in:\n%s", what, part, got)
		}
	}
}

// news lists the watches, each with its feed's secret and its entries.
func (f folder) news() string {
	var lines []string
	f.withPipeline(func(pipe *pipeline.Pipeline) {
		store := must(pipe.Watches(f.Context()))
		for _, w := range must(store.List(f.Context())) {
			lines = append(lines, w.ID+" "+must(store.Secret(f.Context(), w)))
			for _, entry := range must(store.Entries(f.Context(), w.ID)) {
				lines = append(lines, entry.ID+" "+string(entry.Kind)+" "+entry.Document)
			}
		}
	})
	return strings.Join(lines, "\n") + "\n"
}
