package pipeline

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
)

// searched is a source whose documents are searched for some records, under the mapping last applied.
type searched struct {
	*load.Source
	def       definition
	manifests int
	unwanted  map[ledger.ID]bool
}

// holder is a document as one feed reads it.
type holder struct {
	*searched
	feed int
	archive.Document
}

// openSearched returns nil for a source that has no rows.
func (d *dataset) openSearched(ctx context.Context, name string) (*searched, error) {
	d.turn.Lock()
	id := d.standing(name).Definition
	d.turn.Unlock()
	if id == "" {
		return nil, nil
	}
	def, err := d.storedDefinition(ctx, id)
	if err != nil {
		return nil, err
	}
	manifests, err := d.outlines(ctx, name)
	if err != nil {
		return nil, err
	}
	source, err := d.compile(def)
	if err != nil {
		return nil, err
	}
	return &searched{source, def, archive.LastManifest(manifests), source.Forgotten}, nil
}

// eachDocument visits those of the manifests after a given one. It counts those that no feed reads.
func (s *searched) eachDocument(ctx context.Context, after int, visit func(holder)) (unread int, _ error) {
	for number := after + 1; number <= s.manifests; number++ {
		manifest, err := s.Manifest(ctx, number)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return unread, err
		}
		for _, fetched := range manifest.Feeds {
			feed := ledger.FeedIndex(feedNames(s.def.Definition), fetched.Feed)
			for _, document := range fetched.Documents {
				if feed < 0 || document.Passage {
					unread++
				} else {
					visit(holder{s, feed, document})
				}
			}
		}
	}
	return unread, nil
}

func (h holder) search(ctx context.Context, open func() (io.ReadCloser, error)) (*load.Search, error) {
	return h.Search(ctx, h.feed, h.Document, open, func(record load.Sighted) bool { return h.unwanted[record.ID] })
}

// findings is where records were found.
type findings struct {
	mu      sync.Mutex
	holders map[archive.Blob][]holder
	// sources has the source of each record that was found.
	sources map[ledger.ID]*searched
	// repeats has the most times that each was found in one document.
	repeats map[ledger.ID]int
	// unsearched counts the documents that could not be searched whole.
	unsearched int
}

func newFindings() *findings {
	return &findings{holders: map[archive.Blob][]holder{}, sources: map[ledger.ID]*searched{}, repeats: map[ledger.ID]int{}}
}

func (f *findings) search(ctx context.Context, s *searched, after int) error {
	task := s.Progress.Start(s.FullName()+": searching the archive", "documents", 0)
	defer task.Done()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	unread, err := s.eachDocument(ctx, after, func(h holder) {
		group.Go(func() error {
			defer task.Add(1)
			search, err := h.search(ctx, nil)
			if err == nil {
				f.note(h, search)
			}
			return err
		})
	})
	err = cmp.Or(group.Wait(), err)
	f.unsearched += unread
	return err
}

func (f *findings) note(h holder, search *load.Search) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if search.Unreadable {
		f.unsearched++
	}
	if len(search.Found) > 0 {
		f.holders[h.Blob] = append(f.holders[h.Blob], h)
	}
	times := map[ledger.ID]int{}
	for _, record := range search.Found {
		times[record.ID]++
		f.sources[record.ID], f.repeats[record.ID] = h.searched, max(f.repeats[record.ID], times[record.ID])
	}
}

// addSharers adds the other readers of large documents, which are stored once for all sources.
// The given sources stand in for those of their names.
func (p *Pipeline) addSharers(ctx context.Context, f *findings, given []*searched) error {
	large := false
	for blob := range f.holders {
		large = large || blob.Pack == ""
	}
	if !large {
		return nil
	}
	all, err := p.openAllSearched(ctx)
	for i := 0; i < len(all) && err == nil; i++ {
		s := all[i]
		if at := slices.IndexFunc(given, func(other *searched) bool { return other.FullName() == s.FullName() }); at >= 0 {
			s = given[at]
		}
		_, err = s.eachDocument(ctx, 0, func(h holder) {
			if known := f.holders[h.Blob]; known != nil && !slices.Contains(known, h) {
				f.holders[h.Blob] = append(known, h)
			}
		})
	}
	return err
}

func (p *Pipeline) openAllSearched(ctx context.Context) (all []*searched, _ error) {
	datasets, err := p.selectDatasets(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, d := range datasets {
		for _, name := range d.liveSources() {
			s, err := d.openSearched(ctx, name)
			if err != nil {
				return nil, err
			}
			all = append(all, s)
		}
	}
	return all, nil
}
