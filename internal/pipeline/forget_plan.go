package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
)

const (
	// mostRefusals is how many documents that cannot be redacted are named.
	mostRefusals = 5
	// mostOccurrences is the last of some identical rows by whose _rid they can be forgotten.
	mostOccurrences = 100_000
)

// ForgetPlan is what forgetting some records takes.
type ForgetPlan struct {
	Records []ForgottenRecord `json:"records"`
	// Documents counts those to redact, and Unsearched those that have a part in which records cannot be told.
	Documents  int `json:"documents"`
	Unsearched int `json:"unsearched"`
}

// ForgottenRecord is one of a plan's.
type ForgottenRecord struct {
	RID    string `json:"rid"`
	Source string `json:"source"`
	// Versions counts those in the tables and their history.
	Versions int `json:"versions"`
	// Identical is the most rows in one document that have no key and the same values, and so go together.
	Identical int `json:"identical,omitempty"`

	// id differs from RID for the later of identical rows that have no key, which go together.
	id      ledger.ID
	stored  *history.Record
	key     []string
	keyless bool
}

// PlanForget finds records, and proves that every document which holds them can be redacted. It changes nothing.
func (p *Pipeline) PlanForget(ctx context.Context, rids []string) (*ForgetPlan, error) {
	sources, err := p.openAllSearched(ctx)
	if err != nil {
		return nil, err
	}
	plan, unwanted := &ForgetPlan{}, map[ledger.ID]bool{}
	for _, rid := range rids {
		record, err := p.findToForget(ctx, rid, sources)
		if err != nil {
			return nil, err
		}
		plan.Records, unwanted[record.id] = append(plan.Records, record), true
	}
	found := newFindings()
	for _, s := range sources {
		s.unwanted = unwanted
		// A record that has only failed, been held or been deleted is in no table, and may be any source's.
		if slices.ContainsFunc(plan.Records, func(r ForgottenRecord) bool { return r.Source == "" || r.Source == s.FullName() }) {
			if err := found.search(ctx, s, 0); err != nil {
				return nil, err
			}
		}
	}
	for i, record := range plan.Records {
		if s := found.sources[record.id]; s != nil {
			plan.Records[i].Source = s.FullName()
			if record.keyless {
				plan.Records[i].Identical = found.repeats[record.id]
			}
		} else if record.Source == "" {
			return nil, fmt.Errorf("no record has the _rid %s", record.RID)
		}
	}
	plan.Documents, plan.Unsearched = len(found.holders), found.unsearched
	if err := p.addSharers(ctx, found, sources); err != nil {
		return nil, err
	}
	return plan, found.rehearse(ctx)
}

func (f *findings) rehearse(ctx context.Context) error {
	refused := map[string]bool{}
	for _, holders := range f.holders {
		err := redactDocument(ctx, holders, func(io.Reader) error { return nil })
		if _, ok := errors.AsType[*refusal](err); ok {
			refused[err.Error()] = true
		} else if err != nil {
			return err
		}
	}
	if len(refused) == 0 {
		return nil
	}
	reasons := slices.Sorted(maps.Keys(refused))
	if more := len(reasons) - mostRefusals; more > 0 {
		reasons = append(reasons[:mostRefusals], fmt.Sprintf("and %d more", more))
	}
	return errors.New("nothing has been forgotten:\n" + strings.Join(reasons, "\n"))
}

// findToForget leaves Source empty for a record that is neither in the tables nor forgotten already.
func (p *Pipeline) findToForget(ctx context.Context, rid string, sources []*searched) (ForgottenRecord, error) {
	id, err := uuid.Parse(strings.TrimSpace(rid))
	if err != nil || id == uuid.Nil {
		return ForgottenRecord{}, config.Errorf("%q is not a record's _rid; find one with `millrace sql \"select _rid from …\"`", rid)
	}
	record := ForgottenRecord{RID: id.String(), id: ledger.ID(id)}
	for _, s := range sources {
		if s.Forgotten[record.id] {
			record.Source = s.FullName()
		}
		at, err := load.ReadPosition(ctx, p.Warehouse, s.Dataset.Name)
		if err != nil {
			return record, err
		}
		for root, table := range at.Dataset.Tables {
			if table.Parent != "" {
				continue
			}
			stored, err := history.Records(ctx, p.Warehouse, at.Dataset, root, []string{record.RID})
			if err != nil {
				return record, err
			}
			if len(stored) > 0 && stored[0].Source == s.Name {
				record.Source, record.Versions, record.stored, record.key = s.FullName(), len(stored[0].Versions), stored[0], table.Key
				if slices.ContainsFunc(s.Feeds, func(f load.Feed) bool { return f.Plan.Keyless(root) }) {
					record.keyless = true
					err = s.findFirstOccurrence(ctx, &record)
				}
				return record, err
			}
		}
	}
	return record, nil
}

// findFirstOccurrence sets the id of a record without a key to that of the first row which is identical to it.
func (s *searched) findFirstOccurrence(ctx context.Context, record *ForgottenRecord) error {
	version, rid := record.stored.Versions[0], record.id
	var holders []holder
	if _, err := s.eachDocument(ctx, 0, func(h holder) {
		if h.SHA256 == version.Document {
			holders = append(holders, h)
		}
	}); err != nil {
		return err
	}
	for _, h := range holders {
		search, err := h.Search(ctx, h.feed, h.Document, nil, func(other load.Sighted) bool { return other.Position == version.Position })
		if err != nil {
			return err
		}
		for _, other := range search.Found {
			for n := uint32(1); n <= mostOccurrences; n++ {
				if other.ID.Occurrence(n) == rid {
					record.id = other.ID
					return nil
				}
			}
		}
	}
	if s.Forgotten[rid] {
		return nil
	}
	return fmt.Errorf("the archive does not have the record %s where the tables say; run `millrace rebuild`", record.RID)
}
