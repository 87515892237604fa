package files

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, body string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(resolve(dir, name)), 0o750))
	must(t, os.WriteFile(resolve(dir, name), []byte(body), 0o600))
}

func TestConformance(t *testing.T) {
	fetchtest.Conformance(t, func(t *testing.T) fetchtest.Publisher {
		dir := t.TempDir()
		drop := filepath.Join(dir, "drop")
		return fetchtest.Publisher{
			Fetcher: &Options{Path: "drop/*.csv"},
			Dir:     dir,
			Put:     func(name, body string) { write(t, drop, name, body) },
			Remove:  func(name string) { must(t, os.Remove(resolve(drop, name))) },
			Spoil: func(name string) {
				must(t, os.Remove(resolve(drop, name)))
				must(t, os.Symlink("nowhere", resolve(drop, name)))
			},
			Vanish: func() { must(t, os.RemoveAll(drop)) },
		}
	})
}

func TestWhatAPathNames(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "project [old]")
	for _, name := range []string{
		"top.csv", "../out/o.csv", "in/a.csv", "in/B.CSV", "in/r [1].txt", "in/sub/c.csv", "in/folder.csv/d.txt",
		"in/.hidden.csv", "in/~$a.csv", "in/a.csv~", "in/#a.csv#", "in/e.csv.part", "in/.git/f.csv", "in/Thumbs.db",
	} {
		write(t, dir, name, name)
	}
	must(t, os.Symlink("..", resolve(dir, "in/sub/loop")))
	for pattern, want := range map[string][]string{
		"*.csv":           {"top.csv"},
		"./*.csv":         {"./top.csv"},
		"../out/*":        {"../out/o.csv"},
		"in/*":            {"in/B.CSV", "in/a.csv", "in/r [1].txt"},
		"in/**/*.csv":     {"in/B.CSV", "in/a.csv", "in/sub/c.csv"},
		"in/*/c.csv":      {"in/sub/c.csv"},
		"in/{a,none}.csv": {"in/a.csv"},
		"in/r [1].txt":    {"in/r [1].txt"},
		"in/.*.csv":       {"in/.hidden.csv"},
		"in/*.part":       {"in/e.csv.part"},
		"in/*.xml":        nil,
		dir + "/in/a.csv": {dir + "/in/a.csv"},
	} {
		session := fetchtest.NewSession(t).Run(&Options{Path: pattern}, dir)
		if got := slices.Sorted(maps.Keys(session.Saved)); !slices.Equal(got, want) || len(session.Failed) > 0 {
			t.Errorf("%s: saved %q and failed %v, want %q", pattern, got, session.Failed, want)
		}
	}
	for pattern, listing := range map[string]bool{"in/none.csv": false, "in": true, "none/*": true, "top.csv/*": true, "in/[": true} {
		failure := fetchtest.NewSession(t).Run(&Options{Path: pattern}, dir).OnlyFailure()
		if failure.Listing != listing || strings.Contains(failure.Error, dir) {
			t.Errorf("%s: got %+v", pattern, failure)
		}
	}
}

func TestAnUnreadableFolderIsAFailure(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "in/a.csv", "a")
	// A link to itself cannot be opened even by root.
	must(t, os.Symlink("shut", resolve(dir, "in/shut")))
	session := fetchtest.NewSession(t).Run(&Options{Path: "in/{shut/*,a}.csv"}, dir)
	if failure := session.OnlyFailure(); !failure.Listing || len(session.Saved) != 1 {
		t.Errorf("got %+v and saved %q", failure, session.Bodies())
	}
}

func TestLatestSucceedsTheFileBefore(t *testing.T) {
	dir, options := t.TempDir(), &Options{Path: "in/*.csv", Latest: true}
	session := fetchtest.NewSession(t)
	for _, name := range []string{"in/1.csv", "in/2.csv"} {
		write(t, dir, name, name)
		session = session.Next().Run(options, dir)
		if got := session.Saved["in/*.csv"]; got.Location != name || len(session.Saved) != 1 {
			t.Errorf("saved %+v, want %s alone", session.Saved, name)
		}
	}
}

func TestARewriteThatKeepsSizeAndDateIsSeen(t *testing.T) {
	dir, session := t.TempDir(), fetchtest.NewSession(t)
	for _, body := range []string{"one", "two"} {
		write(t, dir, "a.csv", body)
		must(t, os.Chtimes(resolve(dir, "a.csv"), time.Unix(1e9, 0), time.Unix(1e9, 0)))
		session = session.Next().Run(&Options{Path: "a.csv"}, dir)
		if session.Saved["a.csv"].Body != body {
			t.Errorf("saved %q, want %s", session.Bodies(), body)
		}
	}
}

func TestAFileThatChangesWhileRead(t *testing.T) {
	for changes, want := range map[int][]string{1: {"xx"}, attempts: nil} {
		dir, body, session := t.TempDir(), "x", fetchtest.NewSession(t)
		write(t, dir, "a.csv", body)
		session.BeforeSave = func(fetch.Found) error {
			if len(body) > changes {
				return nil
			}
			body += "x"
			return os.WriteFile(resolve(dir, "a.csv"), []byte(body), 0o600)
		}
		session.Run(&Options{Path: "a.csv"}, dir)
		if !slices.Equal(session.Bodies(), want) || len(session.Failed) != 1-len(want) {
			t.Errorf("after %d changes: saved %q, failed %v", changes, session.Bodies(), session.Failed)
		}
	}
}

func TestAHalfWrittenFileIsAFailure(t *testing.T) {
	t.Parallel()
	// However long its sender pauses.
	dir, options := t.TempDir(), &Options{Path: "*.csv", Settle: time.Millisecond}
	write(t, dir, "b.csv", "whole")
	writer, err := os.Create(resolve(dir, "a.csv"))
	must(t, err)
	defer writer.Close()
	if _, known := hasWriter(writer.Name()); !known {
		t.Skip("this system does not tell who is writing")
	}
	session := fetchtest.NewSession(t).Run(options, dir)
	if session.OnlyFailure().Location != "a.csv" || !slices.Equal(session.Bodies(), []string{"whole"}) {
		t.Errorf("saved %q, failed %v", session.Bodies(), session.Failed)
	}
	must(t, writer.Close())
	if session = session.Next().Run(options, dir); len(session.Saved) != 1 || len(session.Failed) > 0 {
		t.Errorf("once closed: saved %q, failed %v", session.Bodies(), session.Failed)
	}
}

func TestAFileWhoseSenderMayHavePausedShowsNothingGone(t *testing.T) {
	dir, options := t.TempDir(), &Options{Path: "*.csv", Settle: time.Millisecond}
	session := fetchtest.NewSession(t)
	for _, body := range []string{"half", "half and the rest"} {
		write(t, dir, "a.csv", body)
		if session = session.Next().Run(options, dir); !session.Outcome.Paged || session.Saved["a.csv"].Body != body {
			t.Errorf("saved %q with %+v", session.Bodies(), session.Outcome)
		}
	}
	if session.Next().Run(options, dir).Outcome.Paged || fetchtest.NewSession(t).Run(&Options{Path: "*.csv"}, dir).Outcome.Paged {
		t.Error("a file that has stayed the same, or that was saved here, is in doubt")
	}
}

func TestWhatIsNotPublishedYet(t *testing.T) {
	dir := t.TempDir()
	fetchtest.Unpublished(t, fetchtest.Single{Fetcher: &Options{Path: "{year}.csv"}, Dir: dir}, func(published bool) {
		if write(t, dir, "2024.csv", "a"); !published {
			must(t, os.Remove(resolve(dir, "2024.csv")))
		}
	})
}

func TestRoundsFillThePath(t *testing.T) {
	dir, session := t.TempDir(), fetchtest.NewSession(t)
	for _, year := range []string{"2024", "2025"} {
		write(t, dir, year+"/a.csv", year)
		session.Env.For = append(session.Env.For, fetch.Round{Texts: map[string]string{"year": year}})
	}
	session.Run(&Options{Path: "{year}/*.csv", Latest: true}, dir)
	if len(session.Saved) != 2 || session.Saved["2025/*.csv"].Values != "year=2025" {
		t.Errorf("saved %+v", session.Saved)
	}
}

func TestAFileIsUnchangedThoughItsLocationWasRedacted(t *testing.T) {
	dir, options := t.TempDir(), &Options{Path: "in/*.csv", Latest: true}
	write(t, dir, "in/a.csv", "a")
	first := fetchtest.NewSession(t).Run(options, dir)
	document := first.Saved[options.Path]
	document.Location = "${FOLDER}/a.csv"
	first.Saved[options.Path] = document
	if second := first.Next().Run(options, dir); len(second.Kept) != 1 {
		t.Errorf("saved %q again", second.Bodies())
	}
}
