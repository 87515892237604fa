package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/infer"
	"github.com/millrace/millrace/internal/pipeline"
	"github.com/millrace/millrace/internal/scaffold"
	"github.com/millrace/millrace/internal/schema"
)

type loadCommand struct {
	Location string   `arg:"" name:"file-or-url" help:"A file, or an http or https URL."`
	Table    string   `placeholder:"DATASET.TABLE" help:"The table to fill. By default it is named after the file, in the dataset data."`
	Key      []string `placeholder:"COLUMN" help:"The columns that identify a record."`
	Format   string   `enum:",csv,sheet,xml,json,html,fixed" default:"" placeholder:"NAME" help:"csv, sheet, xml, json or html. By default the content decides."`
	Encoding string   `placeholder:"NAME" help:"The encoding of text that is not UTF-8, such as windows-1252."`
	Members  string   `placeholder:"GLOB" help:"The files to read within a container."`
	Sheet    string   `placeholder:"NAME" help:"The sheet to read in a workbook."`
	Each     string   `placeholder:"PATH" help:"The element that is a record in XML, or the array of records in JSON."`
	Header   string   `placeholder:"ROW" help:"The header's row, rows such as 4,5, or false."`
	Set      []string `sep:"none" placeholder:"KEY=VALUE" help:"Any other option of the format, such as quote=none."`
	Decimal  string   `placeholder:"MARK" help:"The decimal separator, a point or a comma, where the numbers do not show it."`
	Dates    string   `enum:",mdy,dmy" default:"" placeholder:"ORDER" help:"mdy or dmy, where the dates do not show it."`
	Null     []string `sep:"none" placeholder:"TEXT" help:"A text that means empty in every column."`
}

func (c loadCommand) Run(a *app) error {
	hints, err := c.hints()
	if err != nil {
		return err
	}
	hints.Dir = a.dir
	secrets := &config.Secrets{}
	a.secrets.Store(secrets)
	origin, err := scaffold.Locate(a.dir, c.Location, version(), secrets)
	if err != nil {
		return err
	}
	defer origin.Close()
	task := a.progress.Start("Looking through the file", "files", 1)
	written, err := scaffold.Write(a.ctx, scaffold.Request{Dir: a.dir, Origin: origin, Table: c.Table, Hints: hints})
	task.Done()
	if err != nil {
		return err
	}
	a.secrets.Store(written.Project.Secrets)
	written.Project.Vars = a.vars
	a.describeLoad(written)
	if len(origin.Variables) > 0 {
		a.println("The URL's secrets are not in the files. Before a later run, set %s.", strings.Join(origin.Variables, ", "))
	}
	return a.withProject(written.Project, func(pipe *pipeline.Pipeline) error {
		summary, err := pipe.Run(a.ctx, pipeline.Request{Sources: []string{written.Source.FullName()}})
		return a.summarize(pipe, summary, err, summaryStyle{})
	})
}

func (c loadCommand) hints() (infer.Hints, error) {
	hints := infer.Hints{Each: c.Each, Decimal: c.Decimal, Dates: c.Dates, Key: c.Key}
	hints.Format, hints.Members = c.Format, c.Members
	if c.Decimal != "" && c.Decimal != "." && c.Decimal != "," {
		return hints, config.Errorf(`--decimal is %q: write "." or ","`, c.Decimal)
	}
	for _, null := range c.Null {
		hints.Nulls = append(hints.Nulls, strings.TrimSpace(null))
	}
	for _, setting := range slices.Concat([]string{"encoding=" + c.Encoding, "name=" + c.Sheet, "header=" + c.Header}, c.Set) {
		key, value, found := strings.Cut(setting, "=")
		switch {
		case !found || !regexp.MustCompile(`^\w+$`).MatchString(key):
			return hints, config.Errorf("--set is %q: write KEY=VALUE, such as quote=none", setting)
		case value == "":
		case key == "header" || key == "fields":
			items := regexp.MustCompile(` *, *`).Split(strings.Trim(value, "[] \r\n"), -1)
			hints.Settings = append(hints.Settings, format.Setting{Key: key, Value: infer.QuoteAll(items)})
		default:
			hints.Settings = append(hints.Settings, format.Setting{Key: key, Value: infer.Quote(value)})
		}
	}
	return hints, nil
}

// describeLoad says what was chosen, and why.
func (a *app) describeLoad(written *scaffold.Outcome) {
	dataset := written.Source.Dataset
	if written.Found == nil {
		a.println("The source %s loads this into %s.%s already, and runs as it is written. To read the file otherwise, edit that source.",
			written.Source.FullName(), dataset, written.Table)
		return
	}
	a.println("Read as %s", strings.TrimSuffix(written.Found.YAML(), ": {}"))
	for _, note := range written.Found.Notes {
		a.println("  %s", note)
	}
	for _, table := range written.Tables {
		a.println("")
		a.describeTable(dataset, table)
	}
	a.println("")
	if written.Shared {
		a.println("Other sources fill %s.%s too. Each keeps its own rows, even where keys are equal: _source tells them apart.", dataset, written.Table)
	}
	a.println("Wrote %s", strings.Join(written.Files, ", "))
}

func (a *app) describeTable(dataset string, table *scaffold.Table) {
	identity := "no key"
	switch unique := table.Unique(); {
	case table.Parent != "":
		identity = "within " + table.Parent
	case len(table.Key) > 0:
		identity = "key " + strings.Join(table.Key, ", ")
	case len(unique) > 0:
		identity = fmt.Sprintf("no key (unique here: %s)", infer.List(unique))
	}
	a.println("%s.%s: %s, %s", dataset, table.Name, counted(table.Rows, "row"), identity)
	width := 0
	for _, column := range table.Columns {
		width = max(width, len([]rune(column.Name)))
	}
	var placeholders []string
	for _, column := range table.Columns {
		line := fmt.Sprintf("  %-*s  %-14s %s", width, column.Name, column.Type, strings.TrimSpace(strings.Join(column.Formats, " or ")+"  "+column.Remark))
		a.println("%s", strings.TrimRight(line, " "))
		if column.Type.Kind == schema.Text {
			placeholders = append(placeholders, column.Placeholders()...)
		}
	}
	if len(table.Lacking) > 0 {
		a.println("  Not in the file, so left empty: %s", infer.List(table.Lacking))
	}
	if slices.Sort(placeholders); len(placeholders) > 0 {
		a.println("  Text columns keep their placeholders. To empty them, add to the source: nulls: %s", infer.QuoteAll(slices.Compact(placeholders)))
	}
}
