package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/millrace/millrace/internal/load"
)

// ErrWrongArchive means that the warehouse was loaded from another archive than the project names.
var ErrWrongArchive = errors.New("the warehouse's tables come from runs that this archive lacks")

// CheckArchive looks for the warehouse's last run of a dataset in the archive. If it has loaded none, another dataset's will do.
func (p *Pipeline) CheckArchive(ctx context.Context, dataset string) error {
	names := []string{dataset}
	for _, other := range p.Project.Datasets {
		if !slices.Contains(names, other.Schema.Name) {
			names = append(names, other.Schema.Name)
		}
	}
	for _, name := range names {
		// A run is archived before it is committed, so asking in this order needs no lock.
		at, err := load.ReadPosition(ctx, p.Warehouse, name)
		if err != nil {
			return err
		} else if at.Run == 0 {
			continue
		}
		run, err := p.Archive.Run(ctx, name, at.Run)
		if errors.Is(err, fs.ErrNotExist) || err == nil && run.ID != at.RunID {
			return fmt.Errorf("%w: point `archive` at the right one, or replace the tables with this archive's by `millrace rebuild %s`", ErrWrongArchive, name)
		}
		return err
	}
	return nil
}
