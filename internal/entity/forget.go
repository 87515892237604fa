package entity

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/warehouse"
)

const forgottenReason = "matched a name that has been forgotten"

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// SpellingsLike returns the numbers of the spellings that have at least half of their words from some values.
// It is generous because a model may have cleaned or joined the values on their way here.
func (s *Store) SpellingsLike(ctx context.Context, values []string) (numbers []int, _ error) {
	known := map[string]bool{}
	for _, value := range values {
		for _, word := range wordsOf(value) {
			known[word] = true
		}
	}
	l, err := s.openLedger(ctx, true)
	if err != nil {
		return nil, err
	}
	for number := range l.Keys.Len() {
		words := wordsOf(l.Keys.At(number).text())
		if all := len(words); all > 0 && 2*len(slices.DeleteFunc(words, func(word string) bool { return known[word] })) <= all {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

// Forget blanks, in the archive's decisions and the caches, those of the spellings that the table of names no longer has.
// Their numbers stay, and with them every entity's ID. The tables must be current, and need a Sync with refresh afterwards.
func (s *Store) Forget(ctx context.Context, from *archive.Archive, spellings []int) error {
	release, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	gone := map[int]bool{}
	for _, number := range spellings {
		gone[number] = true
	}
	err = warehouse.Each(ctx, s.Warehouse, func(values [][]byte) error {
		number, err := strconv.Atoi(string(values[0]))
		delete(gone, number)
		return err
	}, "select _number from "+s.Entity.namesTable().SQL())
	if err != nil {
		return err
	}
	l, err := s.openLedger(ctx, false)
	if err != nil {
		return err
	}
	// quotable holds the names that reasons may go on quoting.
	quotable := map[string]bool{}
	for number := range l.Keys.Len() {
		if !gone[number] {
			quotable[l.Keys.At(number).text()] = true
		}
	}
	if err := warehouse.CheckLocks(ctx); err != nil {
		return err
	}
	err = from.RedactDecisions(ctx, s.Entity.Name, func(decision *archive.Decision) (changed bool) {
		for i := range decision.Spellings {
			spelling := &decision.Spellings[i]
			if gone[spelling.Number] && spelling.Text != "" {
				spelling.Text, spelling.Details, changed = "", nil, true
			}
			if name, quotes := quotedName(spelling.Reason); quotes && !quotable[name] {
				spelling.Reason, changed = forgottenReason, true
			}
		}
		return changed
	})
	for _, kind := range []string{"ledger", "index"} {
		if removeErr := os.Remove(s.cachePath(kind)); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	return err
}

func quotedName(reason string) (name string, quotes bool) {
	start, end := strings.Index(reason, "“"), strings.LastIndex(reason, "”")
	if start < 0 || end < start {
		return "", false
	}
	return reason[start+len("“") : end], true
}
