package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/export"
	"github.com/millrace/millrace/internal/schema"
)

type exportCommand struct {
	From   string `arg:"" name:"table-or-query" help:"DATASET.TABLE, or a SQL query."`
	Output string `short:"o" placeholder:"FILE" help:"The file to write, in place of standard output."`
	Format string `help:"csv, jsonl, parquet or xlsx. By default the file's extension, or csv."`
}

func (c exportCommand) Run(a *app) (err error) {
	if c.Output == "-" {
		c.Output = ""
	}
	if strings.TrimSpace(c.From) == "" {
		return config.Errorf("name a table, or give a query")
	}
	format, err := c.format()
	if err != nil {
		return err
	}
	if file, ok := a.stdout.(*os.File); ok && c.Output == "" && format.Binary && term.IsTerminal(int(file.Fd())) {
		return config.Errorf("%s is not text: name a file with -o", format.Name)
	}
	store, err := a.warehouse()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	var count int64
	write := func(out io.Writer) error {
		rows, err := store.Query(a.ctx, exportQuery(c.From))
		if err == nil {
			count, err = export.Write(a.ctx, out, rows, format.Writer)
		}
		return err
	}
	if c.Output == "" {
		return write(a.stdout)
	}
	if !filepath.IsAbs(c.Output) {
		c.Output = filepath.Join(a.dir, c.Output)
	}
	if err := export.ToFile(c.Output, write); err != nil {
		return err
	}
	a.progress.Note("Wrote %s to %s.", counted(count, "row"), c.Output)
	return nil
}

func (c exportCommand) format() (export.Format, error) {
	name := "csv"
	if c.Output != "" {
		name = strings.Replace(strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), ".")), "ndjson", "jsonl", 1)
	}
	var names []string
	for _, format := range export.Formats() {
		if strings.EqualFold(format.Name, cmp.Or(c.Format, name)) {
			return format, nil
		}
		names = append(names, format.Name)
	}
	return export.Format{}, config.Errorf("%q names no format that export writes: give --format with one of %s",
		cmp.Or(c.Format, c.Output), strings.Join(names, ", "))
}

// exportQuery turns a table's name into a query. It quotes bare names, since a table may be called order.
func exportQuery(from string) string {
	const part = `[\pL\pN_]+|"(?:[^"]|"")+"`
	if !regexp.MustCompile(`^\s*(` + part + `)(\.(` + part + `))*\s*$`).MatchString(from) {
		return from
	}
	return "select * from " + regexp.MustCompile(part).ReplaceAllStringFunc(from, func(name string) string {
		if name[0] == '"' {
			return name
		}
		return schema.Quote(strings.ToLower(name))
	})
}
