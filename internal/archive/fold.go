package archive

import (
	"context"
	"slices"
	"time"
)

// Folded reports whether the run stands for several, as Log.Fold leaves them.
func (r *Run) Folded() bool { return r.ID == "" }

// Last is the number of the last run, or 0.
func (l Log) Last() int {
	if len(l) == 0 {
		return 0
	}
	return l[len(l)-1].Number
}

// WholeAfter reports whether the log has every run after the given one as it was.
func (l Log) WholeAfter(number int) bool { return !slices.ContainsFunc(l.After(number), (*Run).Folded) }

// After returns the runs that follow the given one.
func (l Log) After(number int) Log {
	first, _ := slices.BinarySearchFunc(l, number+1, func(run *Run, number int) int { return run.Number - number })
	return l[first:]
}

// Fold shortens the log of a source that loads all day. Before a source's recent loads, and after its first, a day's
// uneventful ones become one run: the last of them, with the sum of their counts and no ID. Standing is otherwise the same.
func (l Log) Fold(recent int) Log {
	old := map[*Run]bool{}
	for source, own := range l.BySource(map[string]Log{}) {
		if loads := own.Standing(source).Loads; len(loads) > recent {
			for _, load := range loads[1 : len(loads)-recent] {
				step := load.Run.Steps[0]
				old[load.Run] = len(load.Run.Steps) == 1 && !step.Reread && len(step.NewFields)+len(step.LostFields) == 0
			}
		}
	}
	folded, latest := slices.Clone(l), map[string]int{}
	for i, run := range l {
		for _, step := range run.Steps {
			before, seen := latest[step.Source]
			if latest[step.Source] = i; seen && old[run] && old[l[before]] && sameDay(run.Time, l[before].Time) {
				step.Add(folded[before].Steps[0].Counts)
				folded[before], folded[i] = nil, &Run{Number: run.Number, Time: run.Time, Steps: []Step{step}}
			}
		}
	}
	return slices.DeleteFunc(folded, func(run *Run) bool { return run == nil })
}

func sameDay(a, b time.Time) bool {
	return a.UTC().Format(time.DateOnly) == b.UTC().Format(time.DateOnly) && a.Local().Day() == b.Local().Day()
}

// Unfold returns the loads that one of a source's stands for.
func (a *Archive) Unfold(ctx context.Context, dataset, source string, load Load) ([]Load, error) {
	if !load.Run.Folded() {
		return []Load{load}, nil
	}
	var log Log
	for number := load.Run.Number; number > 0; number-- {
		run, err := a.Run(ctx, dataset, number)
		if err != nil {
			return nil, err
		}
		log = append(log, run)
		if through := (Log{run}).Standing(source).Applied(); through > 0 && through <= load.After {
			break
		}
	}
	slices.Reverse(log)
	return slices.DeleteFunc(log.Standing(source).Loads, func(l Load) bool { return l.Through <= load.After }), nil
}

// LastManifest is the number of the last of some outlines, or 0.
func LastManifest(outlines []*Outline) int {
	if len(outlines) == 0 {
		return 0
	}
	return outlines[len(outlines)-1].Number
}

// Thin leaves the recent outlines, those that accept failures or have a Retention, and that of the last whole fetch with all that follow it.
func Thin(outlines []*Outline, recent int) []*Outline {
	first := max(0, len(outlines)-recent)
	for first > 0 && (outlines[first].Partial || !outlines[first].Fetched) {
		first--
	}
	accepting := slices.DeleteFunc(slices.Clone(outlines[:first]), func(o *Outline) bool { return o.Accepted == 0 && o.RetainsAfter == 0 })
	return append(accepting, outlines[first:]...)
}

// OutlinesBetween returns every outline after one number and through another, reading those that known lacks.
func (a *Archive) OutlinesBetween(ctx context.Context, dataset, source string, known []*Outline, after, through int) ([]*Outline, error) {
	return readRange(after, through, func(number int) (*Outline, error) {
		if i, ok := slices.BinarySearchFunc(known, number, func(o *Outline, number int) int { return o.Number - number }); ok {
			return known[i], nil
		}
		manifest, err := a.Manifest(ctx, dataset, source, number)
		return manifest.Outline(), err
	})
}
