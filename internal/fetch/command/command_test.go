package command

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
)

func script(text string) *Options {
	return &Options{Run: []string{"sh", "-c", text}, Timeout: time.Minute}
}

func TestConformance(t *testing.T) {
	fetchtest.ConformanceOfSingle(t, func(t *testing.T) fetchtest.Single {
		dir := t.TempDir()
		write := func(text string) {
			if err := os.WriteFile(filepath.Join(dir, "scrape.sh"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write("echo one")
		return fetchtest.Single{
			Fetcher: &Options{Run: []string{"sh", "scrape.sh"}, Timeout: time.Minute}, Dir: dir,
			Change: func() { write("echo two") },
			Spoil:  func() { write("echo on; exit 1") },
		}
	})
}

func TestAValueStaysOneArgument(t *testing.T) {
	options := script(`printf '%s|' "$#" "$1" "$WHO"`)
	options.Run = append(options.Run, "sh", "--name={name}")
	options.Env = config.Map[string]{{Key: "WHO", Value: "{name}"}}
	session := fetchtest.NewSession(t)
	session.Env.For = []fetch.Round{{Texts: map[string]string{"name": "a b; $(c)"}}}
	session.Run(options, t.TempDir())
	if got := session.Saved["command?name=a+b%3B+%24%28c%29"].Body; got != "1|--name=a b; $(c)|a b; $(c)|" {
		t.Error(session.Saved)
	}
}

func TestAPrintedSecretIsNotKept(t *testing.T) {
	t.Setenv("INHERITED_TOKEN", "t0ken-of-the-shell")
	secrets := &config.Secrets{}
	secrets.Remember("LOGIN", "opensesame")
	secrets.Remember("STATE", "Minnesota")
	for _, end := range []string{"", "| gzip", ">&2; exit 1"} {
		options := script(`echo "$1 $2 $INHERITED_TOKEN" ` + end)
		options.Run = append(options.Run, "sh", "--password=opensesame", "Minnesota")
		options.Conceal(secrets)
		session := fetchtest.NewSession(t).Run(options, t.TempDir())
		if got := session.Saved["command"].Body + session.Failed["command"].Error; !strings.Contains(got, "--password=${LOGIN} Minnesota ${INHERITED_TOKEN}") {
			t.Errorf("%q: got %q", end, got)
		}
	}
}

func TestSettingsThatDataRepeatsAreKept(t *testing.T) {
	t.Setenv("PARTITION_KEY", "2024-01-15")
	t.Setenv("AUTH_REGION", "us-east-1")
	secrets := &config.Secrets{}
	secrets.Remember("ACCOUNT", "001A000001BcDeFGHI")
	secrets.Remember("SORT_KEY", "2024-02-20")
	options := script(`echo "$1 $2 $PARTITION_KEY $AUTH_REGION"`)
	options.Run = append(options.Run, "sh", "001A000001BcDeFGHI", "2024-02-20")
	options.Conceal(secrets)
	if got := fetchtest.NewSession(t).Run(options, t.TempDir()).Saved["command"].Body; got != "001A000001BcDeFGHI 2024-02-20 2024-01-15 us-east-1\n" {
		t.Errorf("got %q", got)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	slow := script("sleep 60")
	slow.Timeout = 50 * time.Millisecond
	for want, options := range map[string]*Options{
		"exit status 3): ":        script("echo partial; seq 5000 >&2; exit 3"),
		"4999\n5000":              script("seq 5000 >&2; exit 1"),
		"signal: killed":          script("echo partial; kill -9 $$"),
		"raise timeout":           slow,
		"list the arguments":      {Run: []string{"no-such-program --all"}, Timeout: time.Minute},
		"./gone could not be run": {Run: []string{"./gone"}, Timeout: time.Minute},
	} {
		session := fetchtest.NewSession(t).Run(options, t.TempDir())
		if got := session.OnlyFailure().Error; !strings.Contains(got, want) || len(got) > tailBytes+100 || len(session.Saved) > 0 {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCancellingEndsTheChildren(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := script("(echo up; exec sleep 600) > alive & wait").Fetch(ctx, fetch.Env{Dir: dir}, fetchtest.NewSession(t))
		ended <- err
	}()
	alive, err := os.Open(filepath.Join(dir, "alive"))
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	lines := bufio.NewReader(alive)
	first, _ := lines.ReadBytes('\n')
	cancel()
	// The pipe ends only when the child that holds it does.
	_, err = io.ReadAll(lines)
	if result := <-ended; err != nil || !slices.Equal(first, []byte("up\n")) || !errors.Is(result, context.Canceled) {
		t.Errorf("got %q, %v and %v", first, err, result)
	}
}
