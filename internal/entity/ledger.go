package entity

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/entity/flat"
	"github.com/millrace/millrace/internal/record"
)

// Archive keeps an entity's decisions.
type Archive interface {
	Decisions(ctx context.Context, entity string, known int) (int, error)
	Decision(ctx context.Context, entity string, number int) (*archive.Decision, error)
	DecisionID(ctx context.Context, entity string, number int) (string, error)
	PutDecision(ctx context.Context, entity string, decision *archive.Decision) error
}

// key is a name and its known details as one comparable value: in the record encoding, the text and then labels and values.
type key string

func newKey[T string | []byte](text T, details map[string]string) key {
	encoded := record.AppendBytes(make([]byte, 0, 128), text)
	if len(details) > 0 {
		for _, label := range slices.Sorted(maps.Keys(details)) {
			encoded = record.AppendBytes(record.AppendBytes(encoded, label), details[label])
		}
	}
	return key(encoded)
}

func (k key) split() (text string, details map[string]string) {
	// Two bytes beside the text leave no room for a detail.
	if text = k.text(); len(k)-len(text) <= 2 {
		return text, nil
	}
	_, rest := record.Next([]byte(k))
	if len(rest) == 0 {
		return text, nil
	}
	details = map[string]string{}
	for len(rest) > 0 {
		var label, value []byte
		label, rest = record.Next(rest)
		value, rest = record.Next(rest)
		details[string(label)] = string(value)
	}
	return text, details
}

func (k key) text() string {
	// The text's length, plus one, comes first.
	size, width := binary.Uvarint([]byte(k[:min(len(k), binary.MaxVarintLen64)]))
	return string(k[width : width+int(size)-1])
}

// ledger is the sum of an entity's decisions. It keeps spellings that have vanished from the data, since they may return.
type ledger struct {
	head
	// Keys, Entities and Reasons are by spelling number. Number 0 is not used.
	Keys     flat.Texts[key]
	Entities []int
	Reasons  flat.Texts[string]
	// Issued marks the numbers that have ever been an entity's ID.
	Issued []bool
	Doubts []archive.Doubt

	// saved is the last decision that the cache has.
	saved mark
}

// head is all of a ledger but its arrays.
type head struct {
	// Number and ID are the last decision's.
	Number int
	ID     string
	Rules  archive.Rules
	// Recent has the latest decisions under the present rules.
	Recent []mark
}

// mark is a decision's ID, and the length of Keys after it.
type mark struct {
	ID   string
	Keys int
}

func (l *ledger) mark() mark { return mark{l.ID, l.Keys.Len()} }

func newLedger() *ledger {
	l := &ledger{}
	l.admit(newKey("", nil))
	return l
}

// admit gives keys the next numbers.
func (l *ledger) admit(keys ...key) {
	l.Keys.Append(keys...)
	l.Reasons.Extend(len(keys))
	l.Entities, l.Issued = append(l.Entities, make([]int, len(keys))...), append(l.Issued, make([]bool, len(keys))...)
}

func (l *ledger) apply(decision *archive.Decision) error {
	l.Number, l.ID = decision.Number, decision.ID
	if decision.Rules != nil {
		l.Rules, l.Recent = *decision.Rules, nil
	}
	if count := len(decision.Spellings); count > l.Keys.Len() {
		l.Keys.Grow(count)
		l.Reasons.Grow(count)
		l.Entities, l.Issued = slices.Grow(l.Entities, count), slices.Grow(l.Issued, count)
	}
	for _, s := range decision.Spellings {
		if s.Entity < 1 || s.Entity > s.Number || s.Number > l.Keys.Len() {
			return fmt.Errorf("spelling %d does not follow from those before it", s.Number)
		}
		if s.Number == l.Keys.Len() {
			l.admit(newKey(s.Text, s.Details))
		}
		l.Entities[s.Number], l.Issued[s.Entity] = s.Entity, true
		l.Reasons.Set(s.Number, s.Reason)
	}
	for _, doubt := range decision.Doubts {
		if min(doubt.A, doubt.B) < 1 || max(doubt.A, doubt.B) >= l.Keys.Len() {
			return fmt.Errorf("there is no spelling %d or %d to doubt", doubt.A, doubt.B)
		}
	}
	l.Doubts = append(l.Doubts, decision.Doubts...)
	l.Recent = append(l.Recent[max(0, len(l.Recent)-maxLag):], l.mark())
	return nil
}

// catchUp applies the decisions that the ledger lacks.
func (l *ledger) catchUp(ctx context.Context, store Archive, entity string) error {
	count, err := store.Decisions(ctx, entity, l.Number)
	if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	for number := l.Number + 1; number <= count; number++ {
		decision, err := store.Decision(ctx, entity, number)
		if err != nil {
			return err
		}
		if err := l.apply(decision); err != nil {
			return fmt.Errorf("the archive's decision %d is damaged: %w; restore it from a backup", number, err)
		}
	}
	return nil
}
