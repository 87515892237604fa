package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/pipeline"
)

type publishCommand struct {
	Indexes []string `arg:"" optional:"" name:"index" help:"An index, or bigquery/NAME. All, if none is named."`
	ID      []string `name:"id" sep:"none" xor:"what" placeholder:"ID" help:"Send this document again, changed or not."`
	Graph   []string `sep:"none" xor:"what" placeholder:"ID" help:"Send this document again, and all those related to it."`
	All     bool     `xor:"what" help:"Build the index again, and then replace the live one."`
	JSON    bool     `name:"json" help:"Print JSON."`
}

func (c publishCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		summary, err := pipe.Publish(a.ctx, pipeline.PublishRequest{
			Indexes: c.Indexes, Resend: slices.Concat(c.ID, c.Graph), Related: len(c.Graph) > 0, Everything: c.All,
		})
		if summary == nil {
			return err
		}
		if err == nil && len(pipe.Project.Indexes)+len(pipe.Project.BigQuery) == 0 {
			return config.Errorf("the project has no index: describe one in indexes/NAME.yaml")
		}
		for _, result := range summary.Indexes {
			for _, id := range result.Unknown {
				err = errors.Join(err, fmt.Errorf("the index %s has no document with the id %q", result.Name, id))
			}
		}
		return a.summarize(pipe, summary, err, summaryStyle{json: c.JSON, currentIndexes: true})
	})
}

func (a *app) printIndexStatuses(indexes []pipeline.IndexStatus) error {
	if len(indexes) == 0 {
		return nil
	}
	t := newTable(a.stdout, "index", "state", "documents", "rejected")
	t.alignRight(2, 3)
	for _, index := range indexes {
		t.add(index.Name, index.State, strconv.FormatInt(index.Documents, 10), strconv.FormatInt(index.Rejected, 10))
	}
	return t.flush()
}

// printBigQuery leaves out the tables that were current, unless asked.
func (a *app) printBigQuery(results []*pipeline.BigQueryResult, current bool) {
	for _, result := range results {
		switch {
		case result.Error != "":
			a.println("%s: failed", result.Name)
		case !result.WaitsUntil.IsZero():
			a.println("%s: changes wait until %s", result.Name, result.WaitsUntil.Local().Format(time.DateTime))
		case result.Rebuilt:
			a.println("%s: built, %d sent", result.Name, result.Sent)
		case result.Sent+result.Deleted > 0:
			a.println("%s: %d sent, %d deleted", result.Name, result.Sent, result.Deleted)
		case current:
			a.println("%s: no changes", result.Name)
		}
	}
}

// printIndexes leaves out those that were current, unless asked.
func (a *app) printIndexes(results []*pipeline.IndexResult, current bool) {
	for _, result := range results {
		var parts []string
		if result.Rebuilt {
			parts = append(parts, "built")
		}
		for i, count := range []int64{result.Sent, result.Deleted, result.Rejections} {
			if count > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", count, []string{"sent", "deleted", "set aside"}[i]))
			}
		}
		switch name := pipeline.IndexPrefix + result.Name; {
		case result.Error != "":
			a.println("%s: failed", name)
		case len(parts) > 0:
			a.println("%s: %s", name, strings.Join(parts, ", "))
			if result.Rejections > 0 {
				a.println("  See what was set aside: millrace failures %s", name)
			}
		case current:
			a.println("%s: no changes", name)
		}
	}
}
