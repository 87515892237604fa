package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/demo"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/server"
)

type demoCommand struct {
	Dir     string `arg:"" optional:"" help:"A new or empty folder, or an earlier demo. By default the current folder if it is one of those, else ./millrace-demo."`
	NoServe bool   `help:"Stop after the run."`
}

func (c demoCommand) Run(a *app) error {
	switch {
	case c.Dir == "":
		a.dir = demo.DefaultDir(a.dir)
	case filepath.IsAbs(c.Dir):
		a.dir = c.Dir
	default:
		a.dir = filepath.Join(a.dir, c.Dir)
	}
	if err := demo.WriteProject(a.dir); errors.Is(err, demo.ErrOccupied) {
		return config.Errorf("%v", err)
	} else if err != nil {
		return err
	}
	place := a.dir
	if filepath.Clean(place) == "." {
		place = "this folder"
	}
	a.progress.Note("Loading a fictional lobbying registry into %s. A few of its filings are bad on purpose.", place)
	site, err := demo.StartSite(a.ctx)
	if err != nil {
		return err
	}
	defer site.Close()
	if err := a.runDemo(site); err != nil && !errors.Is(err, errAttention) {
		return err
	}
	if _, err := fmt.Fprint(a.stdout, demoTour(os.Args[0], a.dir)); err != nil || c.NoServe {
		return err
	}
	return a.serveDemo(site)
}

func (a *app) serveDemo(site *demo.Site) error {
	access := server.Access{Address: server.DefaultAddress, Token: os.Getenv(server.TokenVariable), Fictional: true}
	listener, err := server.Listen(a.ctx, access)
	if errors.Is(err, syscall.EADDRINUSE) {
		access.Address = "127.0.0.1:0"
		listener, err = server.Listen(a.ctx, access)
	}
	if err != nil {
		return err
	}
	site.StartNews(time.Now())
	return a.serve(listener, server.Options{Drain: 2 * time.Second}, demo.WebTour(listener.URL()))
}

func (a *app) runDemo(site *demo.Site) error {
	// Fictional filings must never land in the user's real warehouse or archive.
	for _, name := range []string{"MILLRACE_WAREHOUSE", "MILLRACE_ARCHIVE"} {
		if os.Getenv(name) == "" {
			continue
		}
		a.progress.Note("The demo ignores %s. Unset it before you try other commands on the demo.", name)
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	if err := os.Setenv(demo.SiteVariable, site.URL); err != nil {
		return err
	}
	loaded, err := a.project()
	if err != nil {
		return err
	}
	return a.run(loaded, pipeline.Request{}, false)
}

// demoTour lists commands that can be pasted where the demo was started.
func demoTour(program, dir string) string {
	prefix := shellWord(program)
	if strings.Contains(program, "go-build") {
		// The program that `go run` builds is not on the PATH, and may be deleted.
		prefix = "go run ./cmd/millrace"
	}
	if dir != "." {
		prefix += " -C " + shellWord(dir)
	}
	var tour strings.Builder
	tour.WriteString("\nTry next:\n")
	for _, step := range demo.Tour() {
		fmt.Fprintf(&tour, "\n  # %s\n  %s %s\n", step.Purpose, prefix, step.Command)
	}
	return tour.String()
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
