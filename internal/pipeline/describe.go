package pipeline

import (
	"context"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/catalog"
	"github.com/millrace/millrace/internal/model/build"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/quality"
)

// Catalog describes every source and table of the project.
func (p *Pipeline) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	c := &catalog.Catalog{Tables: []*catalog.Table{}}
	var err error
	if c.Sources, _, err = p.Freshness(ctx); err != nil {
		return nil, err
	}
	for _, declared := range p.Project.Datasets {
		c.Tables = append(c.Tables, describeTables(declared)...)
	}
	c.Tables = append(c.Tables, describeEntities(p.Project.Entities)...)
	if p.Project.HasModels() {
		models, err := p.Project.LoadModels()
		if err != nil {
			return nil, err
		}
		results, err := build.LastResults(ctx, p.Warehouse)
		if err != nil {
			return nil, err
		}
		for id, result := range results {
			result.Message = p.Project.Secrets.Redact(result.Message)
			results[id] = result
		}
		c.AddModels(models.Nodes, results)
	}
	c.Link()
	if c.Indexes, err = p.describeIndexes(ctx); err != nil {
		return nil, err
	}
	return c, c.ReadColumns(ctx, p.Warehouse)
}

func (p *Pipeline) describeIndexes(ctx context.Context) (indexes []catalog.Index, _ error) {
	links, err := p.entityLinks(ctx)
	for _, index := range p.Project.Indexes {
		described := catalog.Index{Name: index.Name}
		for _, name := range index.Options.Tables(links) {
			schemaName, table, _ := strings.Cut(name, ".")
			described.Parents = append(described.Parents, catalog.Name(schemaName, table))
		}
		indexes = append(indexes, described)
	}
	return indexes, err
}

// Freshness returns the cadence of the named sources, or of all, and what is overdue.
func (p *Pipeline) Freshness(ctx context.Context, names ...string) (sources []catalog.Source, overdue []quality.Finding, err error) {
	sources = []catalog.Source{}
	err = p.watched(ctx, names, func(d *dataset, name string, a quality.Activity) error {
		source, late := d.source(name), a.Staleness(time.Now())
		overdue = append(overdue, late...)
		sources = append(sources, catalog.Source{
			Name: a.Source, Description: source.Description, Schedule: a.Schedule, FreshWithin: string(source.FreshWithin),
			Checked: a.Checked, Changed: a.Changed, Stale: len(late) > 0,
		})
		return nil
	})
	return sources, overdue, err
}

func describeTables(d *project.Dataset) (tables []*catalog.Table) {
	for _, declared := range d.Schema.Tables {
		file, _ := d.File.Tables.Get(declared.Name)
		table := &catalog.Table{
			Name: catalog.Name(d.Schema.Name, declared.Name), Kind: catalog.Dataset,
			Description: file.Description, File: d.File.At.File, Key: declared.Key,
		}
		if declared.Parent != "" {
			table.Owner = catalog.Name(d.Schema.Name, declared.Parent)
		}
		for _, column := range file.Columns {
			table.Columns = append(table.Columns, catalog.Column{Name: column.Key, Type: column.Value.Type.String(), Description: column.Value.Description})
		}
		for _, source := range d.Sources {
			if fills(source.Definition, declared.Name) {
				table.Sources = append(table.Sources, source.FullName())
			}
		}
		tables = append(tables, table)
	}
	return tables
}
