package pipeline

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/state"
	"github.com/millrace/millrace/internal/warehouse"
)

// holdSamples is how many records of each kind of change, in each table, are kept to show.
const holdSamples = 10

// Hold is changes that wait for a person, or that one has rejected.
type Hold struct {
	// ID is for ApproveHold and RejectHold.
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Rejected bool      `json:"rejected"`
	// Sources are several when the dataset's tables change, which is decided for all at once.
	Sources []HeldSource `json:"sources"`
}

// HeldSource is what a hold would do to one source.
type HeldSource struct {
	Name       string   `json:"name"`
	Objections []string `json:"objections"`
	// Edited means that the changes come of an edit of the project, and not only from the publisher.
	Edited bool `json:"edited"`
	archive.Counts
	Sample []history.Change `json:"sample"`
}

// Hold describes a source's open or rejected hold, or returns nil. It does not touch the warehouse's tables.
func (p *Pipeline) Hold(ctx context.Context, source string) (*Hold, error) {
	datasets, err := p.selectDatasets(ctx, []string{source})
	if err != nil {
		return nil, err
	}
	d := datasets[0]
	for _, name := range d.selected {
		if standing := d.standing(name); standing.Held() || standing.Rejected() {
			return d.describeHold(ctx, standing)
		}
	}
	return nil, nil
}

func (d *dataset) describeHold(ctx context.Context, standing archive.Standing) (*Hold, error) {
	db, err := d.samples(ctx)
	if err != nil {
		return nil, err
	}
	run := standing.LastRun
	hold := &Hold{ID: run.ID, Time: run.Time, Rejected: standing.Rejected()}
	for _, step := range run.Steps {
		held := HeldSource{Name: d.name + "." + step.Source, Objections: step.Objections, Edited: step.Reread, Counts: step.Counts, Sample: []history.Change{}}
		var text string
		err := db.QueryRowContext(ctx, "select sample from hold_samples where source = $1 and hold = $2", held.Name, run.ID).Scan(&text)
		if err == nil {
			err = json.Unmarshal([]byte(text), &held.Sample)
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		hold.Sources = append(hold.Sources, held)
	}
	slices.SortFunc(hold.Sources, func(a, b HeldSource) int { return strings.Compare(a.Name, b.Name) })
	return hold, nil
}

func (p *Pipeline) samples(ctx context.Context) (*state.DB, error) {
	db, err := p.State(ctx)
	if err != nil {
		return nil, err
	}
	return db, db.Migrate(ctx, "holds", "create table hold_samples (source text primary key, hold text not null, sample text not null)")
}

// sample reads some of a part's changes before they are rolled back, so that showing a hold need not load it again.
func (a *attempt) sample(ctx context.Context, tried warehouse.Tx, p *part) ([]history.Change, error) {
	if p.reread {
		return history.Rederived(ctx, tried, p.review, a.tables, holdSamples)
	}
	return history.Changes(ctx, tried, a.tables, p.name, a.run.Number, holdSamples)
}

// keepSample does not fail a run whose verdict is recorded.
func (a *attempt) keepSample(ctx context.Context, p *part) {
	text, _ := json.Marshal(append([]history.Change{}, p.sample...))
	db, err := a.samples(ctx)
	if err == nil {
		_, err = db.ExecContext(ctx, "insert into hold_samples values ($1, $2, $3) on conflict (source) do update set hold = excluded.hold, sample = excluded.sample",
			a.name+"."+p.name, a.standing(p.name).LastRun.ID, string(text))
	}
	if err != nil {
		a.Progress.Note("%s.%s: no sample of the held records could be kept: %v", a.name, p.name, err)
	}
}
