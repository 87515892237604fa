package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/pipeline"
)

type summaryStyle struct {
	json, dryRun bool
	// currentIndexes also lists the indexes that needed no change.
	currentIndexes bool
	// failingRows, if set, prints the rows of a test that failed or warned.
	failingRows func(model.Result) error
}

// summarize shows what a run did and what to do next, and returns how the command should end.
func (a *app) summarize(pipe *pipeline.Pipeline, summary *pipeline.Summary, runErr error, style summaryStyle) error {
	if summary == nil || a.ctx.Err() != nil && runErr != nil {
		return runErr
	}
	if style.json {
		if err := a.printJSON(summary); err != nil {
			return err
		}
	} else {
		for _, result := range summary.Sources {
			if a.printResult(result, style.dryRun); result.Failed > 0 && result.Error == "" && !style.dryRun {
				a.printCause(pipe, result.Name)
			}
		}
		for _, result := range summary.Entities {
			a.printEntity(result)
		}
		if err := a.printModels(summary.Models, style.failingRows); err != nil {
			return err
		}
		a.printIndexes(summary.Indexes, style.currentIndexes)
		a.printBigQuery(summary.BigQuery, style.currentIndexes)
		if style.dryRun {
			a.println("That is what a run would do. Nothing was stored.")
		}
	}
	if runErr == nil {
		runErr = model.Failures(summary.Models)
	}
	if runErr == nil && summary.NeedsAttention() {
		return errAttention
	}
	return runErr
}

func (a *app) printResult(result *pipeline.Result, dryRun bool) {
	switch {
	case result.Error != "":
		a.println("%s: failed", result.Name)
		return
	case result.Held:
		a.printHold(result.Name, *result.Waiting, result.Objections, !dryRun)
	case result.Rejected:
		a.println("%s: its changes are rejected, and stay out until its documents or its mapping change", result.Name)
	default:
		a.println("%s: %s", result.Name, describeCounts(result.Counts))
	}
	if result.Duplicates > 0 && result.Added+result.Changed+result.Removed > 0 {
		a.println("  A duplicate lost to another record with the same key. If they are different things, widen or remove the key.")
		for _, d := range result.FirstDuplicates {
			a.println("    %s lost to %s: millrace trace %s", d.Loser, d.Winner, d.RID)
		}
	}
	a.printIncomplete(result.Incomplete)
	if freed := result.Freed; freed != nil {
		a.println("  Superseded documents: %d dropped, %d thinned, %s freed before compression", freed.Dropped, freed.Thinned, humanize.Bytes(uint64(freed.Bytes)))
	}
	if len(result.NewFields) > 0 {
		a.println("  New fields: %s", strings.Join(result.NewFields, ", "))
	}
	if len(result.LostFields) > 0 {
		a.println("  Fields that have vanished: %s", strings.Join(result.LostFields, ", "))
	}
}

// printCause says why most of a source's failures happened.
func (a *app) printCause(pipe *pipeline.Pipeline, source string) {
	switch page, err := pipe.SearchFailures(a.ctx, pipeline.FailureQuery{Source: source}, 0, 1); {
	case err != nil:
		// The run is done, whether or not it can be explained.
		a.progress.Note("The failures of %s cannot be listed: %v", source, err)
	case page.Total == 1:
		a.println("  Cause: %s", page.Failures[0].Error)
	case page.Total > 1:
		group := page.Groups[0]
		a.println("  Commonest cause, %d of %d: %s", group.Count, page.Total, causeOf(group.Field, group.Cause))
	}
	a.println("  See what was set aside: millrace failures %s", source)
}

func (a *app) printEntity(r entity.Result) {
	line := fmt.Sprintf("%s.%s: %s for %s", entity.Schema, r.Name, counted(r.Entities, "ID"), counted(r.Names, "name"))
	if r.Added > 0 && r.Added < r.Names {
		line += fmt.Sprintf(", %d new", r.Added)
	}
	if r.Removed > 0 {
		line += fmt.Sprintf(", %d gone", r.Removed)
	}
	if r.Merged > 0 {
		line += "; " + counted(r.Merged, "ID") + " merged away"
	}
	a.println("%s", line)
}

func (a *app) printHold(name string, waiting archive.Counts, objections []string, open bool) {
	a.println("%s: held, so none of this applies: %s", name, describeCounts(waiting))
	for _, objection := range objections {
		a.println("  Held because %s.", objection)
	}
	if open {
		a.println("  If that is right: millrace approve %s. If not, a later good run replaces it.", name)
	}
}

func (a *app) printIncomplete(reasons []string) {
	const shown = 5
	for _, reason := range reasons[:min(shown, len(reasons))] {
		a.println("  Incomplete, so nothing is removed: %s.", reason)
	}
}

func describeCounts(c archive.Counts) string {
	var parts []string
	add := func(count int64, what string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, what))
		}
	}
	add(c.Added, "added")
	add(c.Changed, "changed")
	add(c.Removed, "removed")
	if len(parts) == 0 {
		parts = append(parts, "no changes")
	}
	if c.Duplicates > 0 {
		parts = append(parts, counted(c.Duplicates, "duplicate"))
	}
	add(c.Skipped, "skipped by where")
	add(c.Failed, "set aside")
	return strings.Join(parts, ", ")
}

// println prints a line of results, in which a publisher's text cannot steer the terminal.
func (a *app) println(format string, args ...any) {
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...)))
}

// printIndented prints text of several lines.
func (a *app) printIndented(indent, text string) {
	for line := range strings.Lines(text) {
		a.println("%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
