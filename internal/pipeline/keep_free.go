package pipeline

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/load"
	"github.com/millrace/millrace/internal/redact"
	"github.com/millrace/millrace/internal/scratch"
	"github.com/millrace/millrace/internal/warehouse"
)

// remnant is what is needed of a stored document, by all the versions that have its bytes.
type remnant struct {
	holder
	positions archive.Numbers
	// freed and standIn are set once it has been looked at.
	freed   int64
	standIn archive.Blob
}

// remnants holds the documents that need not stay whole.
type remnants struct {
	*keepPlan
	of map[archive.Blob]*remnant
	// seen has the last manifest that spare has read, by source.
	seen map[string]int
}

// free removes the bytes that a Retention has no use for. After a kill it does what is left.
func (d *dataset) free(ctx context.Context, plan *keepPlan) (freed Freed, _ error) {
	release, err := d.Warehouse.Lock(ctx, "erase", func() { d.Progress.Note("%s: waiting for another erasure", plan.FullName()) })
	if err != nil {
		return freed, err
	}
	defer release()
	all := plan.remnants()
	if err := all.spare(ctx, d); err != nil {
		return freed, err
	}
	writer, err := d.Archive.BeginErasure(ctx)
	if err != nil {
		return freed, err
	}
	defer writer.Abandon()
	task := d.Progress.Start(plan.FullName()+": thinning the archive", "documents", int64(len(all.of)))
	defer task.Done()
	large := false
	for blob, r := range all.of {
		if err := r.shrink(ctx, writer); err != nil {
			return freed, err
		}
		if task.Add(1); r.standIn == (archive.Blob{}) {
			delete(all.of, blob)
		} else if blob.Pack == "" {
			large = true
		}
	}
	if large {
		// A fetch that brings a large document again counts on the object that is there, so none may be under way.
		release, err := d.lockSources(ctx)
		if err != nil {
			return freed, err
		}
		defer release()
		if err := all.spare(ctx, d); err != nil {
			return freed, err
		}
	}
	standIns := map[archive.Blob]archive.Blob{}
	for blob, r := range all.of {
		if standIns[blob], freed.Bytes = r.standIn, freed.Bytes+r.freed; r.standIn == archive.Nothing {
			freed.Dropped++
		} else {
			freed.Thinned++
		}
	}
	if err := warehouse.CheckLocks(ctx); err != nil || len(standIns) == 0 {
		return freed, err
	}
	return freed, d.Archive.Erase(ctx, standIns)
}

func (p *Pipeline) lockSources(ctx context.Context) (func(), error) {
	var releases []func()
	releaseAll := func() {
		for _, release := range releases {
			release()
		}
	}
	for _, dataset := range p.Project.Datasets {
		for _, source := range dataset.Sources {
			release, err := p.lock(ctx, "source", source.FullName())
			if err != nil {
				releaseAll()
				return nil, err
			}
			releases = append(releases, release)
		}
	}
	return releaseAll, nil
}

func (plan *keepPlan) remnants() *remnants {
	all, whole := &remnants{plan, map[archive.Blob]*remnant{}, map[string]int{}}, map[archive.Blob]bool{}
	for number, v := range plan.versions {
		positions, thinned := plan.retention.Thinned[uint32(number)]
		r := all.of[v.Blob]
		if r == nil {
			r = &remnant{holder: v.holder}
			all.of[v.Blob] = r
		}
		r.positions = append(r.positions, positions...)
		if !thinned && !plan.retention.Dropped.Has(int64(number)) || r.feed != v.feed && len(r.positions) > 0 {
			whole[v.Blob] = true
		}
	}
	maps.DeleteFunc(all.of, func(blob archive.Blob, _ *remnant) bool { return whole[blob] })
	return all
}

// spare leaves out the documents that a later manifest, a crawl, a deleted feed or another source has too.
func (all *remnants) spare(ctx context.Context, d *dataset) error {
	manifests, err := d.outlines(ctx, all.Name)
	if err != nil {
		return err
	}
	for own := all.FullName(); all.seen[own] < archive.LastManifest(manifests); all.seen[own]++ {
		manifest, err := all.Manifest(ctx, all.seen[own]+1)
		if err != nil {
			return err
		}
		for _, fetched := range manifest.Feeds {
			needed := manifest.Number > all.retention.Through || ledger.FeedIndex(feedNames(all.def.Definition), fetched.Feed) < 0
			for _, document := range fetched.Documents {
				if needed || document.Passage {
					delete(all.of, document.Blob)
				}
			}
		}
	}
	for blob := range all.of {
		if blob.Pack == "" {
			return d.Archive.EachLargeDocument(ctx, all.FullName(), all.seen, func(blob archive.Blob) { delete(all.of, blob) })
		}
	}
	return nil
}

// shrink finds the document a stand-in, unless it has nothing left to lose or cannot be thinned.
func (r *remnant) shrink(ctx context.Context, writer *archive.Writer) error {
	body, err := r.Archive.Read(ctx, r.Blob)
	if errors.Is(err, archive.ErrDropped) {
		return nil
	} else if err != nil {
		return err
	}
	defer body.Close()
	earlier, err := r.Archive.StandIn(ctx, r.Blob)
	if r.freed = r.Size; earlier.Size > 0 {
		r.freed = earlier.Size
	}
	if len(r.positions) == 0 {
		r.standIn = archive.Nothing
	} else if err == nil {
		err = r.thin(ctx, body, writer)
	}
	r.freed = max(0, r.freed-r.standIn.Size)
	return err
}

// thin stores a copy that has only the needed records, if these read from it as they did.
func (r *remnant) thin(ctx context.Context, body io.Reader, writer *archive.Writer) error {
	kind, _ := config.Chosen(r.def.Feeds[r.feed].Format)
	style, possible := redactionStyles[kind]
	if !possible {
		return nil
	}
	source := *r.Source
	source.Only = slices.Sorted(slices.Values(r.positions))
	var mu sync.Mutex
	needed := map[uint64]bool{}
	before, err := source.Search(ctx, r.feed, r.Document, nil, func(record load.Sighted) bool {
		mu.Lock()
		defer mu.Unlock()
		needed[xxh3.Hash(record.Raw)] = true
		return false
	})
	if err != nil {
		return err
	}
	file, err := scratch.Unnamed(r.TempDir)
	if err != nil {
		return err
	}
	defer file.Close()
	thinning := &redact.Thinning{
		Style: style, Reader: r.Feeds[r.feed].Plan.Reader, Name: r.FileName(), Charset: r.Charset, TempDir: r.TempDir,
		Keep: func(raw []byte) bool { return needed[xxh3.Hash(raw)] },
	}
	if err := thinning.Write(ctx, file, body); errors.Is(err, redact.ErrDamagedMember) {
		return nil
	} else if err != nil || thinning.Blanked == 0 {
		return err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, 1<<62)), nil }
	after, err := source.Search(ctx, r.feed, r.Document, open, func(load.Sighted) bool { return false })
	if err != nil || after.Rest != before.Rest {
		return err
	}
	if r.standIn, err = writer.Put(ctx, io.NewSectionReader(file, 0, 1<<62), archive.Blob{}); err != nil {
		return err
	}
	// A pack frees its space only when all of it has gone, so each copy has its own.
	return writer.Flush()
}
