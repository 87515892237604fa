package duckdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/millrace/millrace/internal/schema"
)

// Compact implements warehouse.Compacter. It copies all into a new file, which takes the old one's name.
func (d *database) Compact(ctx context.Context) error {
	h := d.host
	for !isMissing(h.path) {
		select {
		case h.door <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		h.letGo()
		h.mu.Lock()
		idle := h.instance == nil
		h.mu.Unlock()
		if idle {
			defer func() { <-h.door }()
			if err := h.replaceWithCopy(ctx); err != nil {
				return fmt.Errorf("write the warehouse %s again without its free pages: %w", h.path, err)
			}
			return nil
		}
		// Work that is under way may need the door again before it can end.
		<-h.door
		time.Sleep(glance)
	}
	return nil
}

// replaceWithCopy needs the door, and the file closed.
func (h *host) replaceWithCopy(ctx context.Context) error {
	in, err := h.open(ctx)
	if err != nil {
		return err
	}
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.users = 0
		h.close()
	}()
	draft := h.path + ".new"
	discard := func() error { return errors.Join(os.RemoveAll(draft), os.RemoveAll(draft+".wal")) }
	info, err := os.Stat(h.path)
	if err = errors.Join(err, discard()); err != nil {
		return err
	}
	defer func() { _ = discard() }()
	s, err := in.connect(ctx, func() {})
	if err != nil {
		return err
	}
	defer s.close()
	// The first checkpoint leaves no log that could be replayed over the copy.
	_, err = s.exec(ctx, fmt.Sprintf("checkpoint; attach %s as _millrace_copy (type duckdb, storage_version %s); "+
		"copy from database %s to _millrace_copy; checkpoint _millrace_copy; detach _millrace_copy",
		schema.Literal(draft), schema.Literal(storageVersion), catalog))
	if err == nil {
		err = os.Chmod(draft, info.Mode())
	}
	if err != nil {
		return err
	}
	return renameDurably(draft, h.path)
}
