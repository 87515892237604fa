// Package table holds what every table of rows shares, whatever its format:
// finding the header, binding selectors to its names, and judging the rows below it.
package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/config"
)

// Options is embedded in the options of each format that reads a table.
type Options struct {
	Header []HeaderRow   `json:"header,omitempty" doc:"The header's row, counted from 1, or a list of rows that form it together, or false if there is none. By default it is the first row that holds the mapped names."`
	Fields []string      `json:"fields,omitempty" doc:"The names of the fields, in order, for a table with header: false."`
	Until  config.Text   `json:"until,omitzero" doc:"A regular expression. The first row below the header that matches it starts the footer, which is not read."`
	Omit   []config.Text `json:"omit,omitempty" doc:"Regular expressions for rows that are not records, such as subtotals. Each is tried on the row's cells, joined by vertical bars. The rows count as skipped."`
}

// HeaderRow is one item of `header`: a row number, or NoHeader.
type HeaderRow int

// The items of `header` that are not row numbers.
const (
	NoHeader  HeaderRow = -1
	anyHeader HeaderRow = -2
)

// UnmarshalText reads a row number, false or true.
func (h *HeaderRow) UnmarshalText(text []byte) error {
	if number, err := strconv.Atoi(string(text)); err == nil {
		if number < 1 || number > MaxHeaderRow {
			return fmt.Errorf("`header` counts rows from 1 to %d; for a table without one, write `header: false`", MaxHeaderRow)
		}
		*h = HeaderRow(number)
		return nil
	}
	present, err := strconv.ParseBool(string(text))
	if err != nil {
		return fmt.Errorf("`header` is a row number, a list of them, or false, not %q", text)
	}
	if *h = NoHeader; present {
		*h = anyHeader
	}
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (h HeaderRow) MarshalText() ([]byte, error) {
	if h < 0 {
		return strconv.AppendBool(nil, h == anyHeader), nil
	}
	return strconv.AppendInt(nil, int64(h), 10), nil
}

// MaxHeaderRow is the last row in which a header may be.
const MaxHeaderRow = 1000

// Validate checks that the options agree.
func (o Options) Validate() error {
	for i := 1; i < len(o.Header); i++ {
		if o.Header[i-1] < 0 || o.Header[i] <= o.Header[i-1] {
			return errors.New("a list in `header` holds rising row numbers, such as [4, 5]")
		}
	}
	if len(o.Fields) > 0 && !o.headless() {
		return errors.New("`fields` names the fields of a table without a header: add `header: false`, or remove `fields`")
	}
	if _, err := o.omitted(); err != nil {
		return err
	}
	_, err := Footer(o.Until)
	return err
}

func (o Options) omitted() (*regexp.Regexp, error) {
	if len(o.Omit) == 0 {
		return nil, nil
	}
	var patterns []string
	for _, pattern := range o.Omit {
		if _, err := regexp.Compile(pattern.Value); err != nil {
			return nil, pattern.At.Errorf("`omit` is not a regular expression: %v", err)
		}
		if pattern.Value == "" {
			return nil, pattern.At.Errorf("an empty pattern in `omit` would match every row: remove it")
		}
		patterns = append(patterns, "(?:"+pattern.Value+")")
	}
	return regexp.Compile(strings.Join(patterns, "|"))
}

func (o Options) headless() bool { return len(o.Header) == 1 && o.Header[0] == NoHeader }

// Footer compiles `until`, and gives nil if there is none.
func Footer(until config.Text) (*regexp.Regexp, error) {
	if until.IsZero() {
		return nil, nil
	}
	pattern, err := regexp.Compile(until.Value)
	if err != nil {
		return nil, until.At.Errorf("`until` is not a regular expression: %v", err)
	}
	return pattern, nil
}
