package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// extent is a document's place in a pack.
type extent struct{ start, end int64 }

// RemoveStrays removes the bytes that no manifest or erasure names, which killed fetches and lost tasks leave. It looks at some
// of StoredDocuments, whose writers must have ended. A later fetch may take over a large document, so unless all fetches
// are kept out, those are returned instead. The caller keeps out erasures, and stillAlone says whether it still does.
func (a *Archive) RemoveStrays(ctx context.Context, stored []string, noFetches bool, stillAlone func() error) (left []string, _ error) {
	if f, ok := a.store.(*folder); ok {
		if err := f.removeDeadUploads(); err != nil {
			return nil, writeError(err)
		}
	}
	if err := a.finishRewrites(ctx, packsFolder); err != nil {
		return nil, err
	}
	named, err := a.namedExtents(ctx)
	if err != nil {
		return nil, err
	}
	var strays []string
	for _, name := range stored {
		extents, isNamed := named[name]
		switch isPack := strings.HasPrefix(name, packsFolder); {
		case isNamed && isPack:
			if err := a.blankGaps(ctx, name, extents, stillAlone); err != nil {
				return nil, err
			}
		case isNamed:
		case isPack || noFetches:
			strays = append(strays, name)
		default:
			left = append(left, name)
		}
	}
	if err := stillAlone(); err != nil {
		return nil, err
	}
	return left, writeError(a.store.Remove(ctx, strays))
}

// StoredDocuments names the packs and the large documents.
func (a *Archive) StoredDocuments(ctx context.Context) (all []string, _ error) {
	shelves, err := a.store.List(ctx, "documents")
	if err != nil {
		return nil, err
	}
	suffixes := map[string]string{packsFolder: compressedSuffix}
	for _, shelf := range shelves {
		if len(shelf) == 2 {
			suffixes["documents/"+shelf] = streamSuffix
		}
	}
	for folder, suffix := range suffixes {
		names, err := a.store.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if strings.HasSuffix(name, suffix) {
				all = append(all, folder+"/"+name)
			}
		}
	}
	return all, nil
}

// namedExtents fails if a manifest is missing or damaged, since its documents would be taken for strays.
func (a *Archive) namedExtents(ctx context.Context) (map[string][]extent, error) {
	named := map[string][]extent{}
	add := func(blob Blob) {
		if blob.Pack != "" {
			named[packName(blob.Pack)] = append(named[packName(blob.Pack)], extent{blob.Offset, blob.Offset + blob.Length})
		} else if len(blob.SHA256) > 2 {
			named[documentName(blob.SHA256)] = nil
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	u := &auditor{Archive: a, stop: stop, seen: map[string]bool{}, damaged: map[string]bool{}}
	u.eachSource(ctx, func(dataset, source string, numbers []int) {
		for _, number := range numbers {
			manifest, err := a.Manifest(ctx, dataset, source, number)
			u.note(err)
			for _, fetched := range manifest.Feeds {
				for _, document := range fetched.Documents {
					add(document.Blob)
				}
			}
		}
	})
	u.checkSeries(ctx, erasures)
	u.note(a.withStandIns(ctx, func(s *standIns) {
		for _, redacted := range s.of {
			add(redacted)
		}
	}))
	if len(u.found.Damage) > 0 {
		return nil, fmt.Errorf("what killed fetches left cannot be told from the rest: %s", u.found.Damage[0])
	}
	return named, context.Cause(ctx)
}

// blankGaps empties what lies between and after a pack's named documents.
func (a *Archive) blankGaps(ctx context.Context, name string, named []extent, stillAlone func() error) error {
	slices.SortFunc(named, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var gaps []Blob
	var end int64
	for _, e := range named {
		if e.start > end {
			gaps = append(gaps, Blob{Offset: end, Length: e.start - end})
		}
		end = max(end, e.end)
	}
	// A bucket refuses a range that starts at an object's end.
	body, err := a.open(ctx, name, max(0, end-1), -1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	defer body.Close()
	rest, err := io.Copy(io.Discard, body)
	if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	if rest > 1 {
		gaps = append(gaps, Blob{Offset: end, Length: rest - 1})
	}
	if len(gaps) == 0 {
		return nil
	}
	if err := stillAlone(); err != nil {
		return err
	}
	return a.blankInPack(ctx, name, gaps)
}
