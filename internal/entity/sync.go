package entity

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/entity/match"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/stamp"
	"github.com/millrace/millrace/internal/warehouse"
)

// Store is an entity and the places where it is kept.
type Store struct {
	Entity    *Entity
	Archive   Archive
	Warehouse warehouse.Warehouse
	// CacheDir holds only what can be derived from the archive.
	CacheDir string
	Progress progress.Reporter
}

// Result is what a Sync did.
type Result struct {
	Name string `json:"name"`
	// Entities and Names count the rows that the tables now have.
	Entities int64 `json:"entities"`
	Names    int64 `json:"names"`
	// Added and Removed count names, and Merged the IDs that were merged away.
	Added   int64 `json:"added"`
	Removed int64 `json:"removed"`
	Merged  int64 `json:"merged"`
}

// basis is the Basis of an entity's stamp.
type basis struct {
	// Inputs is a digest of the entity's files and its inputs' stamps.
	Inputs string `json:"inputs"`
	// Decision is the ID of the last one that the tables show.
	Decision string `json:"decision"`
	// Places has one for each input that existed.
	Places []place `json:"places"`
	// Step is only in the stamp of the entities' own table.
	Step *step `json:"step,omitempty"`
}

// digest is empty if any of the inputs may change without a new stamp.
func (e *Entity) digest(inputs []Input, stamps stamp.Stamps) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", e.rules())
	for _, in := range inputs {
		found, stamped := stamps[in.Table()]
		if !stamped {
			return ""
		}
		fmt.Fprintf(hash, "%q%q%q", in.From, in.details(), found.Change)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Sync matches the names that are new, and brings the entity's tables up to date. With refresh it trusts only the
// archive. The Result is nil if the tables were current, or if none of the inputs has been loaded yet.
//
// A decision is archived before the warehouse commits it. Tables that a kill left behind the archive are written afresh.
func (s *Store) Sync(ctx context.Context, refresh bool) (*Result, error) {
	e := s.Entity
	release, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	stamps, err := stamp.All(ctx, s.Warehouse)
	if err != nil {
		return nil, err
	}
	inputs, made, err := s.presentInputs(ctx)
	if err != nil || len(inputs) == 0 && !made {
		return nil, err
	}
	var was, now basis
	_ = json.Unmarshal([]byte(stamps[e.Tables()[0].Key()].Basis), &was) // An entity that was never made has none.
	now.Inputs = e.digest(inputs, stamps)
	if made && !refresh && now.Inputs != "" && now.Inputs == was.Inputs {
		return nil, nil
	}

	task := s.Progress.Start("Matching "+e.Name, "names", 0)
	defer task.Done()
	r := &revision{entity: e, afresh: refresh || !made || was.Decision == "", result: Result{Name: e.Name}}
	survey := func() (err error) {
		var changed []string
		if r.afresh {
			was.Places = nil
		}
		if now.Places, changed, err = s.changedNames(ctx, inputs, stamps, was.Places); err == nil {
			r.sightings, err = s.survey(ctx, inputs, r.afresh, changed)
		}
		return err
	}
	// The tables nearly always show the ledger's last decision, so they are surveyed while it and the matcher are read.
	var reading errgroup.Group
	reading.Go(func() (err error) {
		r.ledger, err = s.openLedger(ctx, !refresh)
		return err
	})
	reading.Go(func() error {
		r.cached = s.readMatcher(e.rules())
		return nil
	})
	surveyErr := survey()
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	l := r.ledger
	if made && was.Decision != "" && l.ID == "" {
		return nil, fmt.Errorf("the archive has no decisions of %[1]s.%[2]s, so its IDs are left as they are: check `archive`, "+
			"or restore its entities/%[2]s from a backup, or drop the table to number them afresh", Schema, e.Name)
	}
	if !r.afresh && (was.Decision != l.ID || !sameColumns(e.rules(), l.Rules)) {
		r.afresh = true
		surveyErr = survey()
	}
	if surveyErr != nil {
		return nil, surveyErr
	}
	task.Add(int64(len(r.sightings)))
	var saving sync.WaitGroup
	defer saving.Wait()
	defer func() { _ = r.archiving.Wait() }() // A commit has reported its error.
	if err := s.decide(ctx, r, &saving); err != nil {
		return nil, err
	}
	saving.Go(func() { s.saveLedger(l) })
	now.Decision, now.Step = l.ID, was.Step
	return s.commit(ctx, r, stamps, now)
}

func (s *Store) lock(ctx context.Context) (release func(), err error) {
	name := s.Entity.Name
	return s.Warehouse.Lock(ctx, "entity-"+name, func() { s.Progress.Note("%s.%s: waiting for another run", Schema, name) })
}

// decide starts to archive a decision if there is anything to decide, and notes in r what is to be written.
func (s *Store) decide(ctx context.Context, r *revision, saving *sync.WaitGroup) error {
	rules, arrivals := s.Entity.rules(), r.number(r.sightings)
	r.touched = make([]bool, r.Keys.Len()+len(arrivals))
	if newRules := !reflect.DeepEqual(rules, r.Rules); newRules || len(arrivals) > 0 {
		var m *matcher
		var reopened map[int]bool
		if newRules {
			reopened = r.reopenedBy(rules)
			m = r.restore(rules, reopened)
		} else {
			m = r.matcherFrom(r.cached)
		}
		decision := r.decide(m, rules, reopened, arrivals)
		if err := errors.Join(ctx.Err(), warehouse.CheckLocks(ctx)); err != nil {
			return err
		}
		// The caches and the tables' rows need not wait: a cache is not believed unless the archive has the decision.
		r.archiving.Go(func() error { return s.Archive.PutDecision(ctx, s.Entity.Name, decision) })
		if err := r.take(decision, reopened, arrivals); err != nil {
			return err
		}
		saving.Go(func() { s.saveMatcher(m, r.ledger) })
		if newRules {
			s.noteUnknownOverrides(r.ledger)
		}
	}
	r.cached = nil
	if r.afresh {
		for _, entity := range r.Entities[1:] {
			r.touched[entity] = true
		}
	}
	for _, sighted := range r.sightings {
		r.touched[r.Entities[sighted.number]] = true
		if !sighted.listed {
			r.result.Added++
		} else if sighted.mentions == 0 {
			r.result.Removed++
		}
	}
	return nil
}

// take applies a decision to the ledger, noting the entities that it touches.
func (r *revision) take(decision *archive.Decision, reopened map[int]bool, arrivals []key) error {
	for entity := range reopened {
		r.touched[entity] = true
	}
	for _, s := range decision.Spellings {
		r.touched[s.Entity] = true
		if s.Number < r.Keys.Len() {
			was := r.Entities[s.Number]
			r.touched[was] = true
			if was == s.Number && s.Entity != was {
				r.result.Merged++
			}
		}
	}
	r.admit(arrivals...)
	return r.apply(decision)
}

func (s *Store) noteUnknownOverrides(l *ledger) {
	unknown := map[string]bool{}
	for _, override := range s.Entity.Overrides {
		for _, spelling := range override.spellings() {
			unknown[spelling] = true
		}
	}
	for i := 0; i < l.Keys.Len() && len(unknown) > 0; i++ {
		delete(unknown, match.Plain(l.Keys.At(i).text()))
	}
	for _, override := range s.Entity.Overrides {
		for _, spelling := range slices.Concat(override.Merge, override.Split) {
			if unknown[match.Plain(spelling)] {
				s.Progress.Note("%s:%d: no name is spelled %q so far", override.At.File, override.At.Line, spelling)
			}
		}
	}
}
