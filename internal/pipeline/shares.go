package pipeline

import (
	"context"

	"github.com/millrace/millrace/internal/load"
)

// cluster returns nil where a run must read alone. What a dry run fetches is in no archive that others see.
func (d *dataset) cluster(def definition) *load.Cluster {
	if d.Pool == nil || d.dryRun {
		return nil
	}
	return &load.Cluster{Pool: d.Pool, Definition: def.text, Version: d.Version, LeastShare: d.leastShare}
}

// readShare reads documents for another process's run, under the mapping that it sends, which may be an old one.
func (p *Pipeline) readShare(ctx context.Context, input []byte) ([]byte, error) {
	return load.ReadShare(ctx, p.Archive, p.Version, input, func(text []byte) (*load.Source, error) {
		def, err := p.openDefinition(text)
		if err != nil {
			return nil, err
		}
		return (&dataset{Pipeline: p, name: def.Dataset.Name}).compile(def)
	})
}
