package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

const megabyte = 1_000_000

type pair struct{ baseline, millrace cost }

// outcome is a benchmark's pairs, or why it has none.
type outcome struct {
	benchmark
	pairs           []pair
	notRun, failure error
}

func (o outcome) median(value func(pair) float64) float64 {
	var values []float64
	for _, p := range o.pairs {
		values = append(values, value(p))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// summary has each side's median time and highest peak, and the median of the pairs' ratios.
func (o outcome) summary() (sides pair, ratio float64) {
	sides.baseline.seconds = o.median(func(p pair) float64 { return p.baseline.seconds })
	sides.millrace.seconds = o.median(func(p pair) float64 { return p.millrace.seconds })
	for _, p := range o.pairs {
		sides.baseline.memory = max(sides.baseline.memory, p.baseline.memory)
		sides.millrace.memory = max(sides.millrace.memory, p.millrace.memory)
	}
	return sides, o.median(func(p pair) float64 { return p.millrace.seconds / p.baseline.seconds })
}

// row is the outcome's cells, and what makes it count against the exit status.
func (o outcome) row(fullScale bool) (string, error) {
	blank := strings.Repeat("-\t", 7)
	if o.notRun != nil {
		return blank + "not run: " + o.notRun.Error(), nil
	}
	if o.failure != nil {
		return blank + "failed", o.failure
	}
	sides, ratio := o.summary()
	cells := fmt.Sprintf("%.2f\t%.2f\t%.3f\t%s\t%s\t%s\t%s\t",
		sides.baseline.seconds, sides.millrace.seconds, ratio, orDash("%.2f", o.maxRatio),
		megabytes(sides.baseline.memory), megabytes(sides.millrace.memory), megabytes(o.maxMemory))
	switch {
	case !fullScale, o.maxRatio == 0 && o.maxMemory == 0 && o.maxSeconds == 0 && o.maxP95 == 0:
		return cells + "same result", nil
	case o.maxRatio > 0 && ratio > o.maxRatio, o.maxSeconds > 0 && sides.millrace.seconds > o.maxSeconds,
		o.maxP95 > 0 && o.median(func(p pair) float64 { return p.millrace.p95 }) > o.maxP95:
		return cells + "too slow", errors.New("missed its target for time")
	case o.maxMemory > 0 && sides.millrace.memory > o.maxMemory:
		return cells + "too large", errors.New("missed its target for memory")
	}
	return cells + "met", nil
}

func report(w io.Writer, outcomes []outcome, scale float64) error {
	text := "benchmark\tbaseline s\tmillrace s\tratio\ttarget\tbaseline MB\tmillrace MB\ttarget MB\tverdict\n"
	var problems []error
	for _, o := range outcomes {
		cells, err := o.row(scale == 1)
		text += o.name + "\t" + cells + "\n"
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", o.name, err))
		}
	}
	text += "\nMemory is the largest single process, and leaves out the PostgreSQL server.\n"
	if scale != 1 {
		text += "Targets are judged only at -scale 1.\n"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, text)
	return errors.Join(append(problems, err, table.Flush())...)
}

func megabytes(bytes int64) string { return orDash("%.0f", float64(bytes)/megabyte) }

func orDash(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}
