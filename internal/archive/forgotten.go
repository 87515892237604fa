package archive

import (
	"context"
	"io"
	"time"
)

func forgettings(dataset string) series { return series{"forgotten/" + dataset, ".json"} }

// Forgetting is an order that some of a dataset's records are never to be loaded, whenever they were or are fetched.
type Forgetting struct {
	Number int `json:"number"`
	// ID tells this order from one of the same number in another archive.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Records holds _rids by source.
	Records map[string][]string `json:"records"`
	// Spellings holds, by entity, the numbers of those that may have come from the records.
	Spellings map[string][]int `json:"spellings,omitempty"`
}

// Forgettings returns all of a dataset's in order, reading only those after the known ones.
func (a *Archive) Forgettings(ctx context.Context, dataset string, known []*Forgetting) ([]*Forgetting, error) {
	s := forgettings(dataset)
	return readSeries(ctx, a, s, known, len(known), func(number int) (*Forgetting, error) {
		forgetting := &Forgetting{}
		return forgetting, a.readJSON(ctx, s.name(number), forgetting)
	})
}

// PutForgetting stores an order, or fails with fs.ErrExist if its number is taken.
func (a *Archive) PutForgetting(ctx context.Context, dataset string, forgetting *Forgetting) error {
	return a.writeJSON(ctx, forgettings(dataset).name(forgetting.Number), forgetting)
}

// ReadOriginal is Read for a crawl, which must not take its links from a redacted page. It fails once the document is erased.
func (a *Archive) ReadOriginal(ctx context.Context, blob Blob) (io.ReadCloser, error) {
	return a.readStored(ctx, blob)
}
