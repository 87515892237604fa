package cli

import (
	"io"
	"slices"

	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/pipeline"
)

const originalGone = "the original is gone; the archive has a copy without the records that were forgotten, or that `keep` let go"

type traceCommand struct {
	RID      string `arg:"" name:"rid" help:"A record's _rid."`
	JSON     bool   `name:"json" xor:"output" help:"Print JSON."`
	Document bool   `xor:"output" help:"Print the whole archived document of the latest version, byte for byte."`
}

func (c traceCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		trace, err := pipe.Trace(a.ctx, c.RID)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return a.printJSON(trace)
		case !c.Document:
			a.printTrace(trace)
			return nil
		}
		latest := trace.Origins[len(trace.Origins)-1]
		if latest.Redacted {
			a.progress.Note("%s", originalGone)
		}
		document, err := pipe.Archive.Read(a.ctx, latest.Blob)
		if err != nil {
			return err
		}
		defer document.Close()
		_, err = io.Copy(a.stdout, document)
		return err
	})
}

func (a *app) printTrace(trace *pipeline.Trace) {
	a.println("%s.%s %s, from %[1]s.%[4]s", trace.Dataset, trace.Table, trace.ID, trace.Source)
	for i, version := range slices.Backward(trace.Versions) {
		origin := trace.Origins[i]
		a.println("")
		if version.Ended == "" {
			a.println("Current since run %d, %s", version.Run, moment(version.From))
		} else {
			a.println("From run %d, %s, until %s in run %d", version.Run, moment(version.From), version.Ended, version.EndedRun)
		}
		a.println("  values    %s", version.Fields)
		if i > 0 {
			a.printDifferences(history.Compare(trace.Versions[i-1], version))
		}
		a.println("  found at  %s", load.Place(origin.Location, origin.Member, origin.Unit, origin.Position))
		a.println("  fetched   %s", moment(origin.Fetched))
		a.println("  sha256    %s", version.Document)
		if origin.Expired {
			a.println("  expired   its bytes were superseded, and `keep` has dropped them")
			continue
		}
		if origin.Redacted {
			a.println("  redacted  %s", originalGone)
		}
		a.printIndented("  | ", origin.Raw)
	}
}
