package load

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/spread"
)

// ShareTask is the kind of task that ReadShare does. Its input and its result name temporary objects in the archive.
const ShareTask = "read"

// removalTime bounds the tidying after a run that was cancelled.
const removalTime = 5 * time.Second

// order is all that another process needs to read a share.
type order struct {
	Version    string
	Definition []byte
	Accepted   ledger.FailureSet
	Forgotten  map[ledger.ID]bool
	Docs       []orderedDoc
}

type orderedDoc struct {
	Number              uint32
	Feed                int
	Document            archive.Document
	Span                container.Span
	Watched, Remembered bool
}

// versionOf tells apart programs that may stage a record differently.
func versionOf(millrace string) string { return millrace + ", layout " + ledger.Layout }

// share is some documents that another process is to read.
type share struct {
	stage    *stage
	order    order
	readings map[uint32]*reading
	size     int64
	// objects names the order, and then the output.
	objects []string
}

func (st *stage) newShare(parts []part) (*share, error) {
	readings, err := st.readingsOf(parts)
	if err != nil {
		return nil, err
	}
	cluster := st.source.Cluster
	sh := &share{stage: st, readings: readings}
	sh.order = order{Version: versionOf(cluster.Version), Definition: cluster.Definition, Accepted: st.step.Accepted, Forgotten: st.source.Forgotten}
	for _, p := range parts {
		r := readings[p.index]
		sh.size += p.size
		sh.order.Docs = append(sh.order.Docs, orderedDoc{p.index, r.doc.Feed, r.doc.Document, p.span, r.watched, r.remembered})
	}
	return sh, nil
}

// delegate waits for a worker's output.
func (sh *share) delegate(ctx context.Context) error {
	source := sh.stage.source
	name, err := putStream(ctx, source.Archive, func(encoder *gob.Encoder) error { return encoder.Encode(sh.order) })
	if err != nil {
		return err
	}
	sh.objects = append(sh.objects, name)
	result, err := source.Cluster.Pool.Do(ctx, spread.Task{Kind: ShareTask, Input: []byte(name)})
	if err != nil {
		return err
	}
	sh.objects = append(sh.objects, string(result))
	return nil
}

func (sh *share) collect(ctx context.Context) error {
	output, err := sh.stage.source.Archive.OpenTemporary(ctx, sh.objects[1])
	if err != nil {
		return err
	}
	defer output.Close()
	return sh.stage.merge(streamDecoder(output), sh.readings)
}

func (sh *share) remove(ctx context.Context) {
	removeTemporary(ctx, sh.stage.source.Archive, sh.objects...)
}

func removeTemporary(ctx context.Context, store *archive.Archive, names ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTime)
	defer cancel()
	_ = store.RemoveTemporary(ctx, names...) // The archive sweeps up what is left.
}

// putStream compresses, which also gives each block a checksum.
func putStream(ctx context.Context, store *archive.Archive, encode func(*gob.Encoder) error) (string, error) {
	return store.PutTemporary(ctx, func(object io.Writer) error {
		packed := s2.NewWriter(object, s2.WriterConcurrency(1))
		return errors.Join(encode(gob.NewEncoder(packed)), packed.Close())
	})
}

func streamDecoder(object io.Reader) *gob.Decoder { return gob.NewDecoder(s2.NewReader(object)) }

// ReadShare does a ShareTask for another process's run. version is Millrace's own.
func ReadShare(ctx context.Context, store *archive.Archive, version string, input []byte, compile func(definition []byte) (*Source, error)) ([]byte, error) {
	o, err := readOrder(ctx, store, string(input))
	if err != nil {
		return nil, err
	}
	if own := versionOf(version); o.Version != own {
		return nil, fmt.Errorf("the run is on Millrace %s, and this worker on %s: give every worker the same version", o.Version, own)
	}
	source, err := compile(o.Definition)
	if err != nil {
		return nil, err
	}
	source.Forgotten = o.Forgotten
	output, err := putStream(ctx, store, func(encoder *gob.Encoder) error { return source.fill(ctx, o, &outlet{encoder: encoder}) })
	if err != nil {
		return nil, err
	}
	// A run removes an order once it has stopped waiting, and then nobody else would remove the output.
	if _, err := readOrder(ctx, store, string(input)); errors.Is(err, fs.ErrNotExist) {
		removeTemporary(ctx, store, output)
		return nil, err
	}
	return []byte(output), nil
}

func readOrder(ctx context.Context, store *archive.Archive, name string) (o order, err error) {
	object, err := store.OpenTemporary(ctx, name)
	if err != nil {
		return o, err
	}
	defer object.Close()
	err = streamDecoder(object).Decode(&o)
	return o, err
}

// fill reads an order's documents on a stage that keeps nothing.
func (s *Source) fill(ctx context.Context, o order, out *outlet) error {
	st := newStage(s, &ledger.Step{Head: ledger.Head{Accepted: o.Accepted}}, nil)
	st.outlet = out
	var docs []uint32
	readings := map[uint32]*reading{}
	for _, doc := range o.Docs {
		docs = append(docs, doc.Number)
		readings[doc.Number] = &reading{
			index: doc.Number, doc: describedDoc{&ledger.Doc{Feed: doc.Feed}, doc.Document},
			span: doc.Span, watched: doc.Watched, remembered: doc.Remembered,
		}
	}
	if err := st.readEach(ctx, docs, func(i uint32) (*reading, error) { return readings[i], nil }, progress.Silent{}); err != nil {
		return err
	}
	return out.send(&yield{End: st.findings(readings)})
}
