package archive

import (
	"context"
	"maps"
	"slices"
	"time"
)

func runs(dataset string) series { return series{"runs/" + dataset, ".json"} }

// Run is one verdict on a dataset: its steps were all applied in one transaction, or all held.
type Run struct {
	Number int `json:"number"`
	// ID tells this run from one of the same number in another archive.
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Held  bool      `json:"held,omitempty"`
	Steps []Step    `json:"steps"`
}

// Step is one source's part in a run.
type Step struct {
	Source string `json:"source"`
	// Through is the last manifest that the step covers. It covers all since the last applied step.
	Through int `json:"through"`
	// Definition is the mapping's ID. It is empty for a source that was deleted.
	Definition string `json:"definition,omitempty"`
	// Reread means that the mapping had changed, so that the source's rows were all derived again.
	Reread   bool `json:"reread,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// Rejected, in a held run, means that a person has declined the changes, so that they wait for nobody.
	Rejected bool `json:"rejected,omitempty"`
	// Policy spells the limits that the step was judged by, and Objections what it broke.
	Policy     string   `json:"policy,omitempty"`
	Objections []string `json:"objections,omitempty"`
	// Incomplete says why the source may not have been seen whole.
	Incomplete []string `json:"incomplete,omitempty"`
	Drift
	Counts
}

// Drift is the fields that a publisher has added to its documents, or dropped from them.
type Drift struct {
	NewFields  []string `json:"new_fields,omitempty"`
	LostFields []string `json:"lost_fields,omitempty"`
}

// Counts is what a step did to records, or would have done.
type Counts struct {
	Added      int64 `json:"added"`
	Changed    int64 `json:"changed"`
	Removed    int64 `json:"removed"`
	Duplicates int64 `json:"duplicates"`
	Failed     int64 `json:"failed"`
	Skipped    int64 `json:"skipped"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Added += other.Added
	c.Changed += other.Changed
	c.Removed += other.Removed
	c.Duplicates += other.Duplicates
	c.Failed += other.Failed
	c.Skipped += other.Skipped
}

// Datasets returns the names of the datasets that have runs.
func (a *Archive) Datasets(ctx context.Context) ([]string, error) { return a.store.List(ctx, "runs") }

// Log is a dataset's runs in order. Old ones may have been folded, so a run's number is not its place.
type Log []*Run

// Log returns a dataset's runs, reading only those after the known ones.
func (a *Archive) Log(ctx context.Context, dataset string, known Log) (Log, error) {
	return readSeries(ctx, a, runs(dataset), known, known.Last(), func(number int) (*Run, error) { return a.Run(ctx, dataset, number) })
}

// Run reads one run.
func (a *Archive) Run(ctx context.Context, dataset string, number int) (*Run, error) {
	run := &Run{}
	return run, a.readJSON(ctx, runs(dataset).name(number), run)
}

// PutRun stores a run, or fails with fs.ErrExist if its number is taken.
func (a *Archive) PutRun(ctx context.Context, dataset string, run *Run) error {
	return a.writeJSON(ctx, runs(dataset).name(run.Number), run)
}

// Sources returns the sorted names of the sources that have ever had a step.
func (l Log) Sources() []string { return slices.Sorted(maps.Keys(l.BySource(map[string]Log{}))) }

// BySource appends each run to the logs of the sources that have a step in it, and returns those.
func (l Log) BySource(logs map[string]Log) map[string]Log {
	for _, run := range l {
		for i := range run.Steps {
			source := run.Steps[i].Source
			logs[source] = append(logs[source], run)
		}
	}
	return logs
}

// Standing is where the runs have left one source.
type Standing struct {
	// Loads are the applied steps that took in new manifests. Replaying them gives the source's rows.
	Loads []Load
	// Definition is the mapping last applied.
	Definition string
	// Last is the latest step, of the run LastRun. It is zero, and LastRun nil, if there is none.
	Last    Step
	LastRun *Run
}

// Load is a range of manifests that one run applied together.
type Load struct {
	Run            *Run
	After, Through int
}

// Standing folds the log for one source.
func (l Log) Standing(source string) Standing {
	var s Standing
	for _, run := range l {
		for i := range run.Steps {
			step := &run.Steps[i]
			if step.Source != source {
				continue
			}
			s.Last, s.LastRun = *step, run
			if run.Held {
				continue
			}
			s.Definition = step.Definition
			if after := s.Applied(); step.Through > after {
				s.Loads = append(s.Loads, Load{run, after, step.Through})
			}
		}
	}
	return s
}

// Applied is the last manifest that has been applied.
func (s Standing) Applied() int {
	if len(s.Loads) == 0 {
		return 0
	}
	return s.Loads[len(s.Loads)-1].Through
}

// Held reports whether the source's latest changes wait for approval.
func (s Standing) Held() bool { return s.LastRun != nil && s.LastRun.Held && !s.Last.Rejected }

// Rejected reports whether a person has declined the source's latest changes.
func (s Standing) Rejected() bool { return s.Last.Rejected }
