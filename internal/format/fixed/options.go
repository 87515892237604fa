// Package fixed reads lines whose fields stand at fixed positions.
//
// Split sorts the lines by type and gathers them into records. Fields are cut only when they are asked for.
package fixed

import (
	"errors"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/charset"
	"github.com/millrace/millrace/internal/format/table"
)

// Options is the `fixed` format.
type Options struct {
	Counts     string       `json:"unit,omitempty" enum:"bytes,characters" doc:"What positions count. By default, bytes of the file's encoding; in UTF-16, characters."`
	Length     int          `json:"length,omitempty" doc:"The length of each line, for a file with no line ends."`
	Skip       int          `json:"skip,omitempty" doc:"The number of title lines at the top, empty ones included."`
	Until      config.Text  `json:"until,omitzero" doc:"A regular expression. The first line that matches it starts the footer, which is not read."`
	Encoding   charset.Name `json:"encoding,omitempty" doc:"The encoding of a document without a byte-order mark, such as windows-1252 or ibm037. By default it is UTF-8."`
	AllowEmpty bool         `json:"allow_empty,omitempty" doc:"Accept a document with no text, which otherwise fails as a broken download."`
}

// Validate checks the options' ranges.
func (o Options) Validate() error {
	if o.Length < 0 || o.Length > format.MaxRecordBytes || o.Skip < 0 {
		return errors.New("`length` and `skip` cannot be negative, and `length` is at most 64 MiB")
	}
	_, err := table.Footer(o.Until)
	return err
}

// CutsBlocks implements format.BlockCutter.
func (Options) CutsBlocks() {}

// Compile implements format.Format.
func (o Options) Compile(roots []*format.Shape) (format.Reader, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	r := &reader{options: o}
	r.until, _ = table.Footer(o.Until) // Validate has checked it.
	for _, root := range roots {
		compiled, err := r.compile(root, nil)
		if err != nil {
			return nil, err
		}
		r.roots = append(r.roots, compiled)
	}
	return r, nil
}
