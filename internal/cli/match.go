package cli

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/entity"
	"github.com/millrace/millrace/internal/export"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/infer"
	"github.com/millrace/millrace/internal/pipeline"
)

type matchCommand struct {
	File       string   `arg:"" help:"Delimited text or a workbook."`
	Column     string   `required:"" placeholder:"NAME" help:"The column of names."`
	Kind       string   `enum:",organization,person" default:"" placeholder:"KIND" help:"organization, which is the default, or person."`
	Identifier []string `sep:"none" placeholder:"COLUMN" help:"A column whose equal values join names, and whose different ones keep them apart."`
	SeparateBy []string `sep:"none" placeholder:"COLUMN" help:"A column whose different values keep names apart."`
	Reasons    bool     `help:"Add a column that says why each name is in its cluster."`
	Against    string   `placeholder:"ENTITY" help:"Look the names up among one of the project's entities, giving a row for each candidate."`
	Limit      int      `default:"3" help:"The most candidates for a name."`
	Encoding   string   `placeholder:"NAME" help:"The encoding of text that is not UTF-8, such as windows-1252."`
	Sheet      string   `placeholder:"NAME" help:"The sheet to read in a workbook. By default, the fullest."`
	Set        []string `sep:"none" placeholder:"KEY=VALUE" help:"The delimiter or the quote, as in quote=none."`
}

func (c matchCommand) Run(a *app) error {
	if c.Against != "" {
		return a.withPipeline(func(pipe *pipeline.Pipeline) error { return c.lookUp(a, pipe) })
	}
	grid, err := c.read(a)
	if err != nil {
		return err
	}
	names, err := c.names(grid, slices.Concat(c.Identifier, c.SeparateBy))
	if err != nil {
		return err
	}
	members, added := entity.Cluster(c.Kind, c.Identifier, c.SeparateBy, names), []string{"cluster"}
	if c.Reasons {
		added = append(added, "reason")
	}
	return printGrid(a.stdout, grid, added, func(row int) [][]string {
		return [][]string{[]string{strconv.Itoa(members[row].Cluster), export.Guard(members[row].Reason)}[:len(added)]}
	})
}

func (c matchCommand) lookUp(a *app, pipe *pipeline.Pipeline) error {
	e, err := pipe.Project.Entity(c.Against)
	switch {
	case err != nil:
		return err
	case c.Limit < 1:
		return config.Errorf("--limit is at least 1")
	case cmp.Or(c.Kind, e.Kind) != e.Kind || len(c.Identifier)+len(c.SeparateBy) > 0:
		return config.Errorf("with --against, %s says how to match: leave out --kind, --identifier and --separate-by", e.At.File)
	}
	grid, err := c.read(a)
	if err != nil {
		return err
	}
	names, err := c.names(grid, slices.DeleteFunc(e.Details(), func(detail string) bool {
		at, _ := grid.Column(detail)
		return at < 0
	}))
	if err != nil {
		return err
	}
	candidates, err := pipe.EntityStore(e).Lookup(a.ctx, names, c.Limit)
	if err != nil {
		return err
	}
	added := []string{"rank", "entity_id", "entity_name", "spelling", "score", "reason"}
	return printGrid(a.stdout, grid, added, func(row int) (endings [][]string) {
		for i, found := range candidates[row] {
			endings = append(endings, []string{
				strconv.Itoa(i + 1), strconv.Itoa(found.ID), export.Guard(found.Name), export.Guard(found.Spelling),
				strconv.FormatFloat(found.Score, 'f', -1, 64), export.Guard(found.Reason),
			})
		}
		if endings == nil {
			return [][]string{make([]string, len(added))}
		}
		return endings
	})
}

func (c matchCommand) read(a *app) (*infer.Grid, error) {
	hints, err := loadCommand{Encoding: c.Encoding, Sheet: c.Sheet, Set: c.Set}.hints()
	if err != nil {
		return nil, err
	}
	path := c.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.dir, path)
	}
	// It is read whole, and perhaps twice, which a pipe does not allow.
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, config.Errorf("%v", err)
	}
	doc := infer.Document{Name: c.File, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
	return infer.ReadGrid(a.ctx, doc, hints.Layout, c.Column)
}

func (c matchCommand) names(grid *infer.Grid, details []string) ([]entity.Name, error) {
	text, err := grid.Column(c.Column)
	if err != nil {
		return nil, err
	}
	names := make([]entity.Name, len(grid.Rows))
	for i, row := range grid.Rows {
		if names[i].Text = string(convert.Normalize([]byte(row[text]))); len(details) > 0 {
			names[i].Details = map[string]string{}
		}
	}
	for _, detail := range details {
		column, err := grid.Column(detail)
		if err != nil {
			return nil, err
		}
		for i, row := range grid.Rows {
			names[i].Details[detail] = row[column]
		}
	}
	return names, nil
}

// printGrid prints each row, unchanged, once for each of its endings: the cells of the added columns.
func printGrid(to io.Writer, grid *infer.Grid, added []string, endings func(row int) [][]string) error {
	header := slices.Clone(grid.Header)
	for _, name := range added {
		header = append(header, infer.Distinct(name, func(name string) bool {
			return slices.ContainsFunc(grid.Header, func(taken string) bool { return strings.EqualFold(taken, name) })
		}))
	}
	out := csv.NewWriter(to)
	_ = out.Write(header) // Error reports it.
	for i, row := range grid.Rows {
		for _, ending := range endings(i) {
			if err := out.Write(slices.Concat(row, ending)); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}
