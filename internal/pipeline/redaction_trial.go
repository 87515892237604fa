package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/redact"
	"github.com/millrace/millrace/internal/scratch"
)

// redactionStyles lacks the formats whose readers are a format.Redactor.
var redactionStyles = map[string]redact.Style{"csv": redact.Lines, "fixed": redact.Lines, "json": redact.JSON, "events": redact.JSON, "xml": redact.XML}

// refusal says why a document cannot be redacted.
type refusal struct{ location, reason string }

func (r *refusal) Error() string { return r.location + " cannot be redacted: " + r.reason }

// redactDocument passes use a document without its unwanted records, once each of its holders reads all else in it as before.
func redactDocument(ctx context.Context, holders []holder, use func(redacted io.Reader) error) error {
	first := holders[0]
	var records [][]byte
	before := make([]*load.Search, len(holders))
	for i, h := range holders {
		var err error
		if before[i], err = h.search(ctx, nil); err != nil {
			return err
		}
		for _, record := range before[i].Found {
			records = append(records, record.Raw)
		}
	}
	edit, err := first.editor(ctx, records)
	if err != nil {
		return err
	}
	file, err := scratch.Unnamed(first.TempDir)
	if err != nil {
		return err
	}
	defer file.Close()
	body, err := first.Archive.Read(ctx, first.Blob)
	if err != nil {
		return err
	}
	defer body.Close()
	err = redact.Document(ctx, file, body, strings.HasSuffix(first.FileName(), delivery.Extension), first.TempDir, edit)
	if errors.Is(err, redact.ErrDamagedMember) {
		return &refusal{first.Location, err.Error()}
	} else if err != nil {
		return err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, 1<<62)), nil }
	for i, h := range holders {
		after, err := h.search(ctx, open)
		switch {
		case err != nil:
			return err
		case len(after.Found) > 0:
			return &refusal{h.Location, "the record cannot be taken out of it; a workbook must have no damaged sheet, and text must be in UTF-8, Windows-1252 or UTF-16 with a byte-order mark"}
		case after.Rest != before[i].Rest || h.Total != 0 && after.Count != before[i].Count:
			return h.explainLoss(ctx, records, open)
		}
	}
	return use(io.NewSectionReader(file, 0, 1<<62))
}

func (h holder) editor(ctx context.Context, records [][]byte) (redact.Editor, error) {
	doc := h.Source.Document(ctx, h.feed, h.Document)
	if redactor, ok := doc.Reader.(format.Redactor); ok {
		return redact.Rewriting(redactor, format.Input{Name: doc.Name, Charset: doc.Charset, TempDir: h.TempDir}, records), nil
	}
	kind, _ := config.Chosen(h.def.Feeds[h.feed].Format)
	if style, ok := redactionStyles[kind]; ok {
		return style.Blanking(records), nil
	}
	return nil, &refusal{h.Location, "a record cannot be taken out of the format " + kind}
}

// explainLoss names the other records that are read from the same bytes, if there are any.
func (h holder) explainLoss(ctx context.Context, records [][]byte, redacted func() (io.ReadCloser, error)) error {
	// Markup is spelt anew in Raw, so one record's need not be found in another's.
	markup := h.Feeds[h.feed].Markup
	var left sync.Map
	if markup {
		if _, err := h.Search(ctx, h.feed, h.Document, redacted, func(other load.Sighted) bool { left.Store(other.ID, nil); return false }); err != nil {
			return err
		}
	}
	search, err := h.Search(ctx, h.feed, h.Document, nil, func(other load.Sighted) bool {
		_, stays := left.Load(other.ID)
		return other.ID != ledger.ID{} && !h.unwanted[other.ID] && (markup && !stays || slices.ContainsFunc(records, func(raw []byte) bool {
			return bytes.Contains(raw, other.Raw) || markup && bytes.Contains(other.Raw, raw)
		}))
	})
	if err != nil {
		return err
	}
	if len(search.Found) == 0 {
		return &refusal{h.Location, fmt.Sprintf("without the record, %s would read the rest of it differently", h.FullName())}
	}
	var rids []string
	for _, other := range search.Found {
		rids = append(rids, other.ID.String())
	}
	slices.Sort(rids)
	return &refusal{h.Location, fmt.Sprintf("%s reads other records from the same bytes; forget them too: %s", h.FullName(), strings.Join(slices.Compact(rids), " "))}
}
