package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// benchmark is one piece of work, done by millrace and by a baseline.
type benchmark struct {
	name, about        string
	needs              []need
	baseline, millrace side
	// maxRatio bounds millrace's share of the baseline's time, and maxMemory its peak in bytes. Zero is no target.
	maxRatio      float64
	maxMemory     int64
	onlyWhenNamed bool
	// maxSeconds bounds millrace's own time, and maxP95 that of its pages, unless they are zero.
	maxSeconds, maxP95 float64
}

// need checks for a program or a server. Its error is why a benchmark is not run.
type need func(context.Context, *harness) error

// side does a benchmark's work once, from nothing.
type side func(context.Context, *trial) (result, error)

// result is what one side's work cost, and a digest of its output that the other side must match.
type result struct {
	cost
	digest string
}

// harness is what all benchmarks share.
type harness struct {
	options
	// cache keeps inputs between runs. scratch is inside it, so that inputs can be linked instead of copied.
	cache, scratch string
}

func newHarness(ctx context.Context, o options) (*harness, error) {
	home, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	h := &harness{options: o, cache: filepath.Join(home, "millrace-bench")}
	if err := os.MkdirAll(h.cache, 0o750); err != nil {
		return nil, err
	}
	if h.scratch, err = os.MkdirTemp(h.cache, "scratch-"); err != nil {
		return nil, err
	}
	if err := h.findBinary(ctx); err != nil {
		h.close()
		return nil, err
	}
	logf("inputs are kept in %s", h.cache)
	return h, nil
}

func (h *harness) findBinary(ctx context.Context) (err error) {
	if h.binary != "" {
		h.binary, err = filepath.Abs(h.binary)
		return err
	}
	logf("building millrace")
	h.binary = filepath.Join(h.scratch, "millrace")
	_, _, err = execute(exec.CommandContext(ctx, "go", "build", "-o", h.binary, "github.com/millrace/millrace/cmd/millrace"))
	return err
}

func (h *harness) close() {
	if err := os.RemoveAll(h.scratch); err != nil {
		logf("%v", err)
	}
}

// scaled applies -scale to a count.
func (h *harness) scaled(count int) int { return max(1, int(float64(count)*h.scale)) }

// measure alternates the two sides, so that a machine whose speed drifts favours neither.
func (h *harness) measure(ctx context.Context, b benchmark) outcome {
	o := outcome{benchmark: b}
	for _, check := range b.needs {
		if o.notRun = check(ctx, h); o.notRun != nil {
			return o
		}
	}
	for range h.pairs {
		var p pair
		if p, o.failure = h.measurePair(ctx, b); o.failure != nil {
			break
		}
		logf("%s: baseline %.2f s, millrace %.2f s", b.name, p.baseline.seconds, p.millrace.seconds)
		o.pairs = append(o.pairs, p)
	}
	return o
}

func (h *harness) measurePair(ctx context.Context, b benchmark) (pair, error) {
	theirs, err := h.try(ctx, b.baseline)
	if err != nil {
		return pair{}, fmt.Errorf("baseline: %w", err)
	}
	ours, err := h.try(ctx, b.millrace)
	if err != nil {
		return pair{}, err
	}
	if ours.digest != theirs.digest {
		return pair{}, fmt.Errorf("wrong result: millrace gave %q, and the baseline %q", ours.digest, theirs.digest)
	}
	return pair{baseline: theirs.cost, millrace: ours.cost}, nil
}

// trial is one side's turn, in a folder of its own.
type trial struct {
	*harness
	dir      string
	cleanups []func() error
}

func (h *harness) try(ctx context.Context, work side) (result, error) {
	dir, err := os.MkdirTemp(h.scratch, "trial-")
	if err != nil {
		return result{}, err
	}
	forgetPeak()
	t := &trial{harness: h, dir: dir}
	r, err := work(ctx, t)
	for _, cleanup := range t.cleanups {
		err = errors.Join(err, cleanup())
	}
	return r, errors.Join(err, os.RemoveAll(dir))
}

func logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
