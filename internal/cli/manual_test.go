package cli

import (
	"bufio"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the output that docs/tutorial.md shows")

var (
	// tutorialStep is a block of commands, and the block straight after it that shows what they print.
	tutorialStep = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```(?:text|yaml)\n(.*?)^```\n)?")
	// projectFile is a block of YAML whose first line names its file.
	projectFile = regexp.MustCompile("(?ms)^```yaml\n# (\\S+\\.yaml)\n(.*?)^```\n")
	// varying is what differs between two readers of the tutorial, and the spaces that end a line.
	varying = regexp.MustCompile(`(?m)\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC| +$`)
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("../..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// shell runs commands with the millrace that TestMain has put on the PATH, and none of the machine's settings.
func shell(t *testing.T, dir, commands string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Require(t, "sh"), "-c", commands)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	return command
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "curl")
	dir := filepath.Join(t.TempDir(), "city")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	page, url := readPage(t, "docs/tutorial.md"), ""
	for _, step := range tutorialStep.FindAllStringSubmatch(page, -1) {
		commands, want := step[1], step[2]
		if commands == "millrace serve\n" {
			url = startServing(t, dir)
			continue
		}
		// Status 3 is how a run tells of the failure and the hold that the page brings about.
		script := "millrace() { command millrace \"$@\" || [ $? = 3 ]; }\nset -e\n" +
			strings.ReplaceAll(commands, "http://"+server.DefaultAddress, url)
		var progress strings.Builder
		command := shell(t, dir, script)
		command.Stderr = &progress
		got, err := command.Output()
		if err != nil {
			t.Fatalf("%sfailed with %v:\n%s%s", commands, err, got, progress.String())
		}
		switch {
		case varying.ReplaceAllString(string(got), "") == varying.ReplaceAllString(want, ""):
		case *update && want != "":
			page = strings.Replace(page, step[0], strings.TrimSuffix(step[0], want+"```\n")+string(got)+"```\n", 1)
		default:
			t.Errorf("%sprints\n%s\nbut the tutorial shows\n%s\nIf the first is right, run this test with -update.", commands, got, want)
		}
	}
	if url == "" {
		t.Error("the tutorial's steps were not followed as far as serve")
	}
	if *update {
		if err := os.WriteFile("../../docs/tutorial.md", []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// startServing serves on a free port until the test ends.
func startServing(t *testing.T, dir string) (url string) {
	t.Helper()
	command := shell(t, dir, "exec millrace serve --listen 127.0.0.1:0")
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	var log strings.Builder
	command.Stderr = &log
	stdout, err := command.StdoutPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := command.Wait(); !command.ProcessState.Success() || !strings.Contains(log.String(), "Sign in within the hour") {
			t.Errorf("serve ended with %v, and logged:\n%s", err, log.String())
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, serving := strings.CutPrefix(strings.TrimSpace(line), "Serving at ")
	if !serving {
		t.Fatalf("serve printed %q", line)
	}
	return strings.TrimSuffix(url, "/")
}

func TestPagesShowValidProjects(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"README.md", "docs/coming-from.md"} {
		dir := t.TempDir()
		files := projectFile.FindAllStringSubmatch(readPage(t, page), -1)
		for _, file := range append(files, []string{"", "millrace.yaml", "name: manual\n"}) {
			name := filepath.Join(dir, file[1])
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(file[2]), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		if output, err := shell(t, dir, "millrace check").CombinedOutput(); err != nil || len(files) == 0 {
			t.Errorf("the %d files of %s: %v\n%s", len(files), page, err, output)
		}
	}
}
