// Package project finds a project's files and hands each component its own options.
package project

import (
	"github.com/millrace/millrace/internal/alert"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/events"
	"github.com/millrace/millrace/internal/format/formats"
	"github.com/millrace/millrace/internal/frozen"
	"github.com/millrace/millrace/internal/mapping"
	"github.com/millrace/millrace/internal/schema"
)

// Project is a folder of project files, decoded and checked.
type Project struct {
	// Dir is absolute.
	Dir  string
	Name string
	// Warehouse is a postgres:// URL, or the absolute path of a DuckDB file.
	Warehouse string
	// Archive is a bucket's URL, or the absolute path of a folder.
	Archive string
	// Datasets are sorted by name.
	Datasets []*Dataset
	// Entities are sorted by name.
	Entities []*entity.Entity
	// Indexes are sorted by name.
	Indexes []*Index
	// BigQuery is sorted by name.
	BigQuery []*BigQueryTable
	// Vars is YAML that overrides the variables of the models.
	Vars string
	// Alerts are the channels that alerts go to.
	Alerts alert.Channels
	// Secrets are the environment's values that the files refer to.
	Secrets *config.Secrets

	files *frozen.Files
}

// Dataset is a dataset's tables and the sources that fill them, sorted by name.
type Dataset struct {
	Schema schema.Dataset
	// File is dataset.yaml as written, with its descriptions and tests.
	File    DatasetFile
	Sources []*Source
}

// Source is one publisher's feed into a dataset.
type Source struct {
	Dataset     string
	Name        string
	Schedule    string
	Description string
	FreshWithin Age
	Keep        Age
	SilentAfter Silence
	// MaxRemoved is how much one run may remove or empty before it is held.
	MaxRemoved Limit
	// Fetchers has one for each of Definition.Feeds.
	Fetchers []fetch.Fetcher
	// Events is nil unless a feed is sent events.
	Events *events.Options
	// Unset names the variables that the fetch needs and the environment lacks. Only fetching minds it.
	Unset      error
	Definition Definition

	// written is Definition.Feeds with each ${NAME} left as it is.
	written []Feed
}

// FullName is "dataset.source".
func (s *Source) FullName() string { return s.Dataset + "." + s.Name }

// Definition is all that decides which rows a source's documents give, and nothing else.
// The archive keeps it as a Stored, and a change in that makes the next run read the archive again.
type Definition struct {
	Dataset schema.Dataset `json:"dataset"`
	Source  string         `json:"source"`
	Feeds   []Feed         `json:"feeds"`
}

// Feed is a part of a source, with what it inherits filled in. A source without `feeds` has one, named "".
type Feed struct {
	Name     string          `json:"name,omitempty"`
	Snapshot bool            `json:"snapshot,omitempty"`
	Format   formats.Options `json:"format"`
	Mapping  mapping.Options `json:"mapping"`
	// FirstWins means that a key which comes again is a repeat, and not a new version.
	FirstWins bool `json:"first_wins,omitempty"`
}
