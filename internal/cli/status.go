package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/publish/bigquery"
	"github.com/millrace/millrace/internal/quality"
)

type statusCommand struct {
	Names   []string `arg:"" optional:"" name:"name" help:"DATASET, DATASET.SOURCE, or a table to describe in full."`
	Catalog bool     `help:"Describe every table in full."`
	JSON    bool     `name:"json" help:"Print JSON."`
}

// standing is all that status shows.
type standing struct {
	Sources  []pipeline.Status         `json:"sources"`
	Indexes  []pipeline.IndexStatus    `json:"indexes,omitempty"`
	BigQuery []pipeline.BigQueryStatus `json:"bigquery,omitempty"`
	Findings []quality.Finding         `json:"findings"`
	Catalog  *catalog.Catalog          `json:"catalog,omitempty"`
}

func (c statusCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		s, named, err := c.gather(a, pipe)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return a.printJSON(s)
		}
		if len(s.Sources) > 0 {
			if err := a.printSources(s.Sources, s.Findings); err != nil {
				return err
			}
		}
		if err := a.printIndexStatuses(s.Indexes); err != nil {
			return err
		}
		if err := a.printBigQueryStatuses(s.BigQuery); err != nil {
			return err
		}
		for _, f := range s.Findings {
			a.println("%s: %s. %s", f.Where, f.What, f.Do)
		}
		switch {
		case s.Catalog == nil:
			return nil
		case c.Catalog || named:
			return a.printTables(s.Catalog.Tables)
		}
		a.printModelStanding(s.Catalog.Tables)
		return nil
	})
}

// gather also reports whether the catalog is cut down to tables that were named.
func (c statusCommand) gather(a *app, pipe *pipeline.Pipeline) (s standing, named bool, err error) {
	s = standing{Sources: []pipeline.Status{}, Findings: []quality.Finding{}}
	s.Catalog, err = pipe.Catalog(a.ctx)
	if _, mistaken := errors.AsType[*config.Error](err); mistaken && !c.Catalog {
		// A mistake in a model must not hide how the sources stand.
		a.progress.Note("The models are left out: %v", err)
	} else if err != nil {
		return s, false, err
	}
	var sources []string
	var tables []*catalog.Table
	for _, name := range c.Names {
		// A name may be both a source's and a table's, and a deleted source is known only to the archive.
		_, _, notSource := pipe.Freshness(a.ctx, name)
		if notSource == nil {
			sources = append(sources, name)
		}
		found, notTable := []*catalog.Table(nil), notSource
		if s.Catalog != nil {
			found, notTable = s.Catalog.Find(name)
		}
		if notSource != nil && notTable != nil {
			return s, false, notTable
		}
		tables = append(tables, found...)
	}
	if len(tables) > 0 {
		s.Catalog.Tables = tables
	}
	if len(c.Names) == 0 {
		if s.Indexes, err = pipe.IndexStatuses(a.ctx); err != nil {
			return s, false, err
		}
		if s.BigQuery, err = pipe.CompareBigQuery(a.ctx); err != nil {
			return s, false, err
		}
	}
	if len(sources) > 0 || len(c.Names) == 0 {
		if s.Sources, err = pipe.Status(a.ctx, sources); err != nil {
			return s, false, err
		}
		s.Findings, err = pipe.Findings(a.ctx, sources...)
	}
	return s, len(tables) > 0, err
}

func (a *app) printSources(sources []pipeline.Status, findings []quality.Finding) error {
	t := newTable(a.stdout, "source", "state", "records", "failures", "checked", "changed", "schedule")
	t.alignRight(2, 3)
	for _, s := range sources {
		t.add(s.Name, stateOf(s, findings), strconv.FormatInt(s.Records, 10), strconv.FormatInt(s.Failures, 10), ago(s.Checked), ago(s.Changed), cmp.Or(s.Schedule, "when asked"))
	}
	if err := t.flush(); err != nil {
		return err
	}
	for _, s := range sources {
		switch {
		case s.Pending:
			a.println("%s has edits or documents that are not applied: millrace run --offline %[1]s", s.Name)
		case s.Held:
			a.printHold(s.Name, *s.Waiting, s.Objections, true)
		case len(s.Incomplete) > 0:
			a.println("%s:", s.Name)
			a.printIncomplete(s.Incomplete)
		}
	}
	return nil
}

func (a *app) printBigQueryStatuses(tables []pipeline.BigQueryStatus) error {
	if len(tables) == 0 {
		return nil
	}
	t := newTable(a.stdout, "table", "state", "rows", "sent")
	t.alignRight(2)
	for _, s := range tables {
		t.add(s.Name, s.State, strconv.FormatInt(s.Rows, 10), ago(s.Sent))
	}
	if err := t.flush(); err != nil {
		return err
	}
	for _, s := range tables {
		switch s.State {
		case bigquery.Failed:
			a.println("%s: %s. %s", s.Name, s.Error, s.Advice())
		case bigquery.Late:
			a.println("%s: changes from %s still wait. %s", s.Name, ago(s.Waiting), s.Advice())
		}
	}
	return nil
}

func stateOf(s pipeline.Status, findings []quality.Finding) string {
	has := func(kind string) bool {
		return slices.ContainsFunc(findings, func(f quality.Finding) bool { return f.Source == s.Name && f.Kind == kind })
	}
	switch {
	case s.Held:
		return "held"
	case s.Rejected:
		return "rejected"
	case s.Checked.IsZero():
		return "never run"
	case s.Pending:
		return "pending"
	case has(quality.Stale):
		return "stale"
	case len(s.Incomplete) > 0:
		return "incomplete"
	case s.Failures > 0:
		return "has failures"
	case has(quality.Anomaly):
		return "unusual"
	}
	return "ok"
}

func ago(t time.Time) string {
	const day = 24 * time.Hour
	switch age := time.Since(t); {
	case t.IsZero():
		return "never"
	case age < time.Minute:
		return "just now"
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%d hours ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/day)
	}
}
