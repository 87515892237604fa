// Package bigquery keeps a table in BigQuery equal to one in the warehouse, by loading changes and merging them.
package bigquery

import (
	"errors"
	"net/url"
	"regexp"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/publish/assemble"
)

const (
	// dailyBatches keeps within the 1,500 modifications that a table may have in a day. A batch makes two at most:
	// a patch, and a truncation. A MERGE does not count.
	dailyBatches = 700
	// shortestEvery leaves a part of dailyBatches for those that are sent by hand.
	shortestEvery = 3 * time.Minute
)

// Options are a file in bigquery/.
type Options struct {
	At      config.Pos    `json:"-"`
	From    string        `json:"from" required:"true" doc:"A table, model or entity, as schema.table."`
	Columns []string      `json:"columns,omitempty" doc:"The columns to send. By default, all but _run, _document and _position."`
	Where   string        `json:"where,omitempty" doc:"A SQL condition that the rows must meet."`
	ID      []string      `json:"id,omitempty" doc:"The columns by which changes are merged. By default _rid, or without one the whole row."`
	To      Destination   `json:"to" required:"true" deferred:"true" doc:"The table in BigQuery."`
	Every   time.Duration `json:"every,omitempty" default:"15m" doc:"The least time between two batches, from 3m up. Changes wait meanwhile."`
}

// Destination says where a table is, and how to sign in.
type Destination struct {
	Table    string `json:"table" required:"true" short:"true" doc:"The table, as project.dataset.table. The dataset must exist."`
	KeyFile  string `json:"key_file,omitempty" doc:"A service account's JSON key. By default, the file that GOOGLE_APPLICATION_CREDENTIALS names."`
	Endpoint string `json:"endpoint" default:"https://bigquery.googleapis.com" doc:"The API's address, for a regional or private endpoint."`
}

// tableName has nothing that needs escaping in a URL or between backticks. A project's ID may start with a domain.
var tableName = regexp.MustCompile(`^((?:[a-z0-9.-]+:)?[a-z][a-z0-9-]*)\.(\w+)\.([\w-]+)$`)

// Rows is the part of the options that an index has too.
func (o *Options) Rows() *assemble.Rows {
	return &assemble.Rows{At: o.At, From: o.From, Columns: o.Columns, Where: o.Where}
}

// Validate checks what can be known without the warehouse.
func (o *Options) Validate() error {
	if o.Every < shortestEvery {
		return errors.New("every must be 3m or more, to keep within BigQuery's daily quota; millrace publish sends at once")
	}
	return o.Rows().Validate()
}

// Validate repeats no value, as any may come from the environment.
func (d *Destination) Validate() error {
	if !tableName.MatchString(d.Table) {
		return errors.New("write the table as project.dataset.table, such as my-project.lobbying.filings, in letters, digits and _")
	}
	if address, err := url.Parse(d.Endpoint); err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return errors.New("the endpoint must be like https://bigquery.googleapis.com")
	}
	return nil
}
