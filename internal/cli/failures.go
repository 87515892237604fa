package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/pipeline"
)

type failuresCommand struct {
	List   listFailuresCommand   `cmd:"" default:"withargs" help:"List what was set aside, grouped by cause."`
	Accept acceptFailuresCommand `cmd:"" help:"Stop failures from counting."`
}

type failureFilter struct {
	Search string `help:"Only failures whose place, error or bytes contain this text."`
}

func (f failureFilter) matches(failure load.Failure) bool {
	return f.Search == "" || strings.Contains(strings.ToLower(failure.Place()+"\n"+failure.Error+"\n"+failure.Raw), strings.ToLower(f.Search))
}

type listFailuresCommand struct {
	selection
	failureFilter
	Accepted bool `help:"Include accepted failures."`
	Limit    int  `default:"3" help:"How many to show of each cause. JSON has them all."`
}

func (c listFailuresCommand) Run(a *app) error {
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		each := func(visit func(load.Failure) error) error {
			return pipe.Failures(a.ctx, c.Sources, load.Filter{Either: c.Accepted}, func(failure load.Failure) error {
				if !c.matches(failure) {
					return nil
				}
				return visit(failure)
			})
		}
		if c.JSON {
			return a.streamFailures(each)
		}
		return a.printFailures(each, c.Limit)
	})
}

func (a *app) streamFailures(each func(func(load.Failure) error) error) error {
	out := bufio.NewWriter(a.stdout)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	fmt.Fprint(out, "[")
	separator := ""
	err := each(func(failure load.Failure) error {
		fmt.Fprint(out, separator)
		separator = ","
		return encoder.Encode(failure)
	})
	if err == nil {
		fmt.Fprintln(out, "]")
	}
	return errors.Join(err, out.Flush())
}

// failureGroups sorts failures by cause, keeping up to limit examples of each.
type failureGroups struct {
	limit   int
	all     []*failureGroup
	byTitle map[string]*failureGroup
	// readable means that some failure has bytes, which another mapping might read.
	readable bool
}

type failureGroup struct {
	title    string
	count    int
	examples []load.Failure
}

func causeOf(field, cause string) string { return strings.TrimPrefix(field+": "+cause, ": ") }

func (g *failureGroups) add(failure load.Failure) {
	title := failure.Source + ": " + causeOf(failure.Field, failure.Cause)
	g.readable = g.readable || failure.Kind != load.FailedFetch && failure.Raw != ""
	group := g.byTitle[title]
	if group == nil {
		if g.byTitle == nil {
			g.byTitle = map[string]*failureGroup{}
		}
		group = &failureGroup{title: title}
		g.byTitle[title], g.all = group, append(g.all, group)
	}
	if group.count++; group.count <= g.limit {
		group.examples = append(group.examples, failure)
	}
}

func (a *app) printFailures(each func(func(load.Failure) error) error, limit int) error {
	groups := failureGroups{limit: limit}
	err := each(func(failure load.Failure) error {
		groups.add(failure)
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(groups.all) == 0:
		a.println("Nothing is set aside.")
	default:
		a.printFailureGroups(groups)
		a.println("What fails keeps its last good version, and a run reads it once the publisher has mended it.")
		if groups.readable {
			a.println("If the publisher has changed for good, mend the mapping and `millrace run --offline`.")
		}
		a.println("`millrace failures accept ID` stops one from counting. --json has every one, whole.")
	}
	return nil
}

func (a *app) printFailureGroups(groups failureGroups) {
	slices.SortStableFunc(groups.all, func(x, y *failureGroup) int { return cmp.Compare(y.count, x.count) })
	for _, group := range groups.all {
		// A cause leaves out the particulars, which a lone failure has no need to.
		alone := group.count == 1 && len(group.examples) == 1
		if alone {
			group.title = group.examples[0].Source + ": " + group.examples[0].Error
		}
		a.println("%d × %s", group.count, group.title)
		for _, failure := range group.examples {
			a.println("  %s", strings.TrimSpace(failure.ID+"  "+failure.Place()))
			if !alone {
				a.println("    %s", failure.Error)
			}
			a.printIndented("    | ", indentation.ReplaceAllStringFunc(excerpt(failure.Raw, failure.Value), tabsToSpaces))
		}
		a.println("")
	}
}

// indentation is the tabs before a tag or a JSON name. Others may be delimiters, and are shown as \t.
var indentation = regexp.MustCompile(`(?m)^\t+(<|"[^"]*":|[{}\]])`)

func tabsToSpaces(text string) string { return strings.ReplaceAll(text, "\t", "  ") }

// excerpt cuts raw down to the part around value.
func excerpt(raw, value string) string {
	const shown = 400
	if len(raw) <= shown {
		return raw
	}
	start := max(0, min(strings.Index(raw, value)-shown/2, len(raw)-shown))
	text := strings.ToValidUTF8(raw[start:start+shown], "")
	if start > 0 {
		text = "…" + text
	}
	if start+shown < len(raw) {
		text += "…"
	}
	return text
}

type acceptFailuresCommand struct {
	Names []string `arg:"" optional:"" name:"id-or-source" help:"Failures' IDs, or DATASET.SOURCE for all of a source's."`
	All   bool     `help:"Accept every failure."`
	failureFilter
}

func (c acceptFailuresCommand) Run(a *app) error {
	if len(c.Names) == 0 && !c.All && c.Search == "" {
		return config.Errorf("name the failures to accept by ID, by source or with --search, or pass --all")
	}
	return a.withPipeline(func(pipe *pipeline.Pipeline) error {
		var accepted atomic.Int64
		summary, err := pipe.Accept(a.ctx, nil, func(failure load.Failure) bool {
			picked := c.matches(failure) && (len(c.Names) == 0 || slices.ContainsFunc(c.Names, func(name string) bool {
				return name == failure.ID || name == failure.Source || strings.HasPrefix(failure.Source, name+".")
			}))
			if picked {
				accepted.Add(1)
			}
			return picked
		})
		if err != nil {
			return err
		}
		if accepted.Load() == 0 {
			return errors.New("no failure that still counts matches; `millrace failures` lists them")
		}
		a.println("Accepted %s.", counted(accepted.Load(), "failure"))
		for _, result := range summary.Sources {
			if result.Held || result.Added+result.Changed+result.Removed > 0 {
				a.printResult(result, false)
			}
		}
		return errors.Join(a.printModels(summary.Models, nil), model.Failures(summary.Models))
	})
}
