// Package load turns a source's manifests into a change set, and applies it to a warehouse.
package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/read"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/scratch"
)

// Source is one source under one mapping.
type Source struct {
	Dataset schema.Dataset
	Name    string
	Feeds   []Feed
	Archive *archive.Archive
	// CacheDir holds the ledger's files. It belongs to this source and this mapping alone.
	CacheDir string
	TempDir  string
	// RememberFrom is the archived size from which a document's records are
	// remembered, so that its next version is parsed only where it differs.
	RememberFrom int64
	Limits       ledger.Limits
	Progress     progress.Reporter
	// Forgotten records are skipped wherever they are met.
	Forgotten map[ledger.ID]bool
	// Retention is nil unless `keep` has dropped something. It names no document if the mapping now numbers them otherwise.
	Retention *archive.Retention
	// Trail, if set, follows every step.
	Trail *ledger.Trail
	// Only, if set, has Search look at these positions alone.
	Only archive.Numbers
	// Cluster is nil for a process that works alone.
	Cluster *Cluster
}

// Feed is a compiled part of a source.
type Feed struct {
	Name      string
	Snapshot  bool
	FirstWins bool
	Plan      *mapping.Plan
	// Tables gives the table that each of the plan's root shapes fills.
	Tables  []int
	Members string
	Markup  bool
}

// FullName is "dataset.source".
func (s *Source) FullName() string { return s.Dataset.Name + "." + s.Name }

// Document prepares an archived document for reading as a feed's.
func (s *Source) Document(ctx context.Context, feed int, doc archive.Document) *read.Document {
	f := s.Feeds[feed]
	return &read.Document{
		Name: doc.FileName(), Charset: doc.Charset, Reader: f.Plan.Reader, Members: f.Members, Markup: f.Markup,
		Open: func() (io.ReadCloser, error) { return s.Archive.Read(ctx, doc.Blob) },
	}
}

// Manifest reads one of the source's manifests.
func (s *Source) Manifest(ctx context.Context, number int) (*archive.Manifest, error) {
	return s.Archive.Manifest(ctx, s.Dataset.Name, s.Name, number)
}

func (s *Source) rules() ledger.Rules {
	rules := ledger.Rules{Limits: s.Limits}
	for table := range s.Dataset.Tables {
		rules.Keyless = append(rules.Keyless, slices.ContainsFunc(s.Feeds, func(f Feed) bool { return f.Plan.Keyless(table) }))
	}
	for _, feed := range s.Feeds {
		rules.Feeds = append(rules.Feeds, ledger.FeedRules{Name: feed.Name, Snapshot: feed.Snapshot, FirstWins: feed.FirstWins, Tables: feed.Tables})
	}
	return rules
}

func (s *Source) knownPath(doc describedDoc) string {
	return filepath.Join(s.CacheDir, "known", ledger.FailureID(fmt.Appendf(nil, "%d %s", doc.Feed, doc.Key())))
}

// Changes is a change set: what some manifests do to a source's records.
type Changes struct {
	*ledger.Decision
	archive.Counts
	archive.Drift

	source  *Source
	dropped []uint32
	stage   *stage
	signs   []signs
	// sent is the rows that went early, or nil.
	sent *sender
}

// Prepare reads the manifests' new documents and decides what they change.
// The caller closes the result, and also its Next state. early may be nil.
func (s *Source) Prepare(ctx context.Context, state *ledger.State, manifests []*archive.Outline, early *Early) (changes *Changes, err error) {
	spareMemory(state, manifests)
	step, err := state.Begin(s.rules(), manifests, func(number int) (*archive.Manifest, error) { return s.Manifest(ctx, number) }, s.TempDir)
	if err != nil {
		return nil, err
	}
	defer step.Close()
	st := newStage(s, step, scratch.New(s.TempDir))
	st.retained = s.retain(step, archive.LastManifest(manifests))
	defer func() {
		if err != nil {
			st.close()
		}
	}()
	if early != nil && len(step.ToRead) == 1 {
		st.startSending(ctx, *early, s.Feeds[step.Doc(step.ToRead[0]).Feed].Tables[0])
	}
	var decision *ledger.Decision
	if err = st.readNew(ctx); err == nil {
		decision, err = step.Decide(ctx, st.rowCount, s.CacheDir)
	}
	sent := st.sender
	if st.sender = nil; sent != nil {
		err = cmp.Or(err, sent.wait())
	}
	if err == nil {
		err = st.addFetchFailures()
	}
	if err != nil {
		if decision != nil {
			decision.Next.Close()
		}
		return nil, err
	}
	for _, batch := range st.batches {
		batch.write = decision.Write[batch.firstRow:][:batch.records]
	}
	changes = &Changes{Decision: decision, source: s, dropped: step.Dropped, stage: st, sent: sent}
	changes.count()
	for feed := range st.fields {
		changes.signs = append(changes.signs, st.fields[feed].suspect(&decision.Next.Feeds[feed]))
		appeared, vanished := st.fields[feed].drift(&decision.Next.Feeds[feed])
		changes.NewFields, changes.LostFields = append(changes.NewFields, appeared...), append(changes.LostFields, vanished...)
	}
	return changes, nil
}

// spareMemory has garbage collected sooner from now on, if a source has so many documents that doubling their memory would hurt.
func spareMemory(state *ledger.State, manifests []*archive.Outline) {
	const manyDocuments, gcPercent = 300_000, 40
	documents := len(state.Docs)
	for _, outline := range manifests {
		documents += outline.Documents
	}
	if documents >= manyDocuments {
		debug.SetGCPercent(gcPercent)
	}
}

func (c *Changes) count() {
	c.Counts.Duplicates = c.Decision.Duplicates
	for _, table := range c.Tables {
		c.Added += table.Added
		c.Changed += int64(len(table.Changed))
		c.Removed += int64(len(table.Removed))
	}
	for _, batch := range c.stage.batches {
		c.Failed += batch.failed
		c.Skipped += batch.skipped
	}
}

// Close frees the rows.
func (c *Changes) Close() { c.stage.close() }
