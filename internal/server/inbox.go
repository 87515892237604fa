package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/collect"
	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/reload"
)

// warehouseWait is how long events wait for a busy warehouse to vouch for an archive that has runs.
const warehouseWait = 2 * time.Second

// guardedWriter keeps events out of an archive that is not the warehouse's: once acknowledged, they are never sent again.
type guardedWriter struct {
	collect.Writer
	project *reload.Project
	dataset string
	// doubts counts the server's failed loads, after each of which the archive is checked again.
	doubts *atomic.Int64

	trusted, refused bool
	checkedAt        int64
}

func (w *guardedWriter) Put(ctx context.Context, deliveries []delivery.Delivery) error {
	if doubts := w.doubts.Load(); !w.trusted || doubts != w.checkedAt {
		err := w.check(ctx)
		if w.trusted, w.checkedAt = err == nil, doubts; err != nil {
			return err
		}
	}
	return w.Writer.Put(ctx, deliveries)
}

func (w *guardedWriter) check(ctx context.Context) error {
	pipe, release := w.project.Use()
	defer release()
	datasets, err := pipe.Archive.Datasets(ctx)
	if err != nil {
		return err
	}
	// A warehouse that is away stops no events from reaching an archive that is in use.
	inUse := !w.refused && (w.trusted || len(datasets) > 0)
	if inUse {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, warehouseWait)
		defer cancel()
	}
	err = pipe.CheckArchive(ctx, w.dataset)
	if wrong := errors.Is(err, pipeline.ErrWrongArchive); wrong || err == nil {
		w.refused = wrong
	} else if inUse {
		return nil
	}
	if err != nil {
		return errors.New(pipe.Project.Secrets.Redact(err.Error()))
	}
	return nil
}
