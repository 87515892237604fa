package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

const (
	storeDocuments     = 470_000
	storeRelationships = 2_080_000
	storeMemory        = 2000 * megabyte
)

func documents() benchmark {
	s := &documentStore{documents: storeDocuments, relationships: storeRelationships}
	return benchmark{
		name:      "documents",
		about:     "470,000 documents with 2.08M relationships from MariaDB to a bulk endpoint, against a plain Go pipeline",
		needs:     []need{s.start},
		baseline:  s.byPlainPipeline,
		millrace:  s.byMillrace(0),
		maxRatio:  0.5,
		maxMemory: storeMemory,
	}
}

func changedDocuments() benchmark {
	s := &documentStore{documents: storeDocuments, relationships: storeRelationships}
	return benchmark{
		name:     "documents-changed",
		about:    "the same after 1% of the documents and relationships change, against the first run",
		needs:    []need{s.start},
		baseline: s.byMillrace(1),
		millrace: s.byMillrace(0, 1),
		maxRatio: 0.2,
	}
}

func manyDocuments() benchmark {
	s := &documentStore{documents: 10 * storeDocuments, relationships: 10 * storeRelationships}
	return benchmark{
		name:          "memory-documents",
		about:         "peak memory for 4.7M documents with 20.8M relationships (runs only when named or with -all)",
		needs:         []need{s.start},
		baseline:      s.byPlainPipeline,
		millrace:      s.byMillrace(0),
		maxMemory:     storeMemory,
		onlyWhenNamed: true,
	}
}

func (s *documentStore) byPlainPipeline(ctx context.Context, t *trial) (result, error) {
	self, err := os.Executable()
	if err != nil {
		return result{}, err
	}
	sink, index := t.newBulkSink()
	_, c, err := execute(exec.CommandContext(ctx, self, documentsChild, s.server.Host, index))
	return result{c, sink.digest()}, err
}

// byMillrace runs once at each revision of the store. The last run is the one measured.
func (s *documentStore) byMillrace(revisions ...int) side {
	return func(ctx context.Context, t *trial) (r result, err error) {
		sink, index := t.newBulkSink()
		if err := t.writeProject("documents"); err != nil {
			return r, err
		}
		if err := errors.Join(os.Setenv("STORE_URL", s.server.String()+"/store"), os.Setenv("SEARCH_URL", index)); err != nil {
			return r, err
		}
		db, err := newDuckDB(ctx, t)
		if err != nil {
			return r, err
		}
		for _, revision := range revisions {
			if err := s.execute(t.harness, reviseStore, revision); err != nil {
				return r, err
			}
			if r.cost, err = t.runMillrace(ctx, db); err != nil {
				return r, err
			}
		}
		r.digest = sink.digest()
		return r, nil
	}
}
