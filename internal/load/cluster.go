package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/spread"
)

const (
	// LeastShare is the archived size below which handing documents out costs more than reading them.
	LeastShare = 1 << 20
	// leastShares is how many such shares make a step worth spreading.
	leastShares = 4
	// mostShareBytes and mostShareDocs bound what is read again when a worker dies.
	mostShareBytes = 256 << 20
	mostShareDocs  = 5000
	// mostRemembered bounds the files that merging one share keeps open.
	mostRemembered = 64
	// mergesAtOnce keeps a hundred workers' outputs from all being in memory together.
	mergesAtOnce = 8
)

// Cluster is the other processes that can read a source's documents.
type Cluster struct {
	Pool spread.Pool
	// Definition is what they compile the source from.
	Definition []byte
	// Version is Millrace's own, which theirs must equal.
	Version    string
	LeastShare int64
}

// workersFor may be called on nil.
func (c *Cluster) workersFor(ctx context.Context, size int64) int {
	if c == nil || size < leastShares*c.LeastShare {
		return 0
	}
	return c.Pool.Size(ctx)
}

// dealer cuts documents into shares as they are asked for. The shares shrink, so that all workers end together.
type dealer struct {
	least, parts int64

	mu   sync.Mutex
	docs []part
	left int64
}

// next returns nil when none are left. A part of a divided document ends its share.
func (d *dealer) next() (share []part) {
	d.mu.Lock()
	defer d.mu.Unlock()
	enough := min(max(d.left/d.parts, d.least), mostShareBytes)
	var size int64
	for remembered := 0; len(d.docs) > 0 && size < enough && len(share) < mostShareDocs && remembered < mostRemembered; {
		p := d.docs[0]
		share, size, d.docs = append(share, p), size+p.size, d.docs[1:]
		if isDivided(p.span) {
			break
		}
		if p.remembered {
			remembered++
		}
	}
	d.left -= size
	return share
}

// readWith reads documents here and on other workers. The stage ends up as if all had been read here.
func (st *stage) readWith(ctx context.Context, workers int, docs []uint32, size int64, task progress.Task) (err error) {
	// One document keeps about two cores busy. The workers are taken to be of this machine's size.
	lanes := (runtime.GOMAXPROCS(0) + 1) / 2
	deal := &dealer{least: st.source.Cluster.LeastShare, parts: int64(2 * lanes * (workers + 1))}
	var shared []*ledger.KnownWriter
	defer func() {
		for _, remember := range shared {
			err = errors.Join(err, remember.Close())
		}
	}()
	var kept []uint32
	for _, i := range docs {
		r, err := st.newReading(i, nil)
		if err != nil {
			return err
		}
		if st.knowsLastVersion(r) {
			kept = append(kept, i)
			continue
		}
		parts, err := st.partsOf(ctx, r, size/int64(workers+1)+1)
		if err != nil {
			return err
		}
		if parts[0].remember != nil {
			shared = append(shared, parts[0].remember)
		}
		deal.docs, deal.left = append(deal.docs, parts...), deal.left+r.doc.Size
	}
	group, ctx := errgroup.WithContext(ctx)
	s := &sharing{stage: st, dealer: deal, group: group, task: task, merging: make(chan struct{}, mergesAtOnce)}
	group.Go(func() error {
		return st.readEach(ctx, kept, func(i uint32) (*reading, error) { return st.newReading(i, nil) }, task)
	})
	// First shares are dealt in order, so that who reads what in a small step does not hang on timing.
	firsts := make([][]part, lanes*(workers+1))
	for lane := range firsts {
		firsts[lane] = deal.next()
	}
	for lane, first := range firsts {
		work := s.handOut
		if lane%(workers+1) == 0 {
			work = s.keep
		}
		group.Go(func() error { return work(ctx, first) })
	}
	return group.Wait()
}

// knowsLastVersion reports whether this process can skip a document's unchanged records, which no other can.
func (st *stage) knowsLastVersion(r *reading) bool {
	if !r.remembered || !st.step.IsRepeat(r.index) {
		return false
	}
	_, err := os.Stat(st.source.knownPath(r.doc))
	return err == nil
}

// sharing is one step's reading on many workers.
type sharing struct {
	*stage
	dealer  *dealer
	group   *errgroup.Group
	task    progress.Task
	merging chan struct{}
}

func (s *sharing) readHere(ctx context.Context, parts []part) error {
	readings, err := s.readingsOf(parts)
	if err != nil {
		return err
	}
	var docs []uint32
	for _, p := range parts {
		if docs = append(docs, p.index); isDivided(p.span) {
			defer s.task.Add(p.size)
		}
	}
	return s.readEach(ctx, docs, func(i uint32) (*reading, error) { return readings[i], nil }, s.task)
}

// keep reads one share after another in this process.
func (s *sharing) keep(ctx context.Context, docs []part) error {
	for ; docs != nil; docs = s.dealer.next() {
		if err := s.readHere(ctx, docs); err != nil {
			return err
		}
	}
	return nil
}

// handOut gives the workers one share after another, and merges each while the next is read.
func (s *sharing) handOut(ctx context.Context, docs []part) error {
	for ; docs != nil; docs = s.dealer.next() {
		sh, err := s.newShare(docs)
		if err != nil {
			return err
		}
		if err = sh.delegate(ctx); err != nil {
			sh.remove(ctx)
			return fmt.Errorf("%s: read on another worker: %w", s.source.FullName(), err)
		}
		s.merging <- struct{}{}
		s.group.Go(func() error {
			defer func() { <-s.merging }()
			defer s.task.Add(sh.size)
			defer sh.remove(ctx)
			return sh.collect(ctx)
		})
	}
	return nil
}
