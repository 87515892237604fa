package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/model"
)

type checkCommand struct{}

func (checkCommand) Run(a *app) error {
	loaded, err := a.project()
	if err != nil {
		return err
	}
	var tables, sources int
	var unset []error
	for _, dataset := range loaded.Datasets {
		tables += len(dataset.Schema.Tables)
		sources += len(dataset.Sources)
		for _, source := range dataset.Sources {
			unset = append(unset, source.Unset)
		}
	}
	for _, index := range loaded.Indexes {
		unset = append(unset, index.Unset)
	}
	for _, table := range loaded.BigQuery {
		if table.Unset != nil {
			unset = append(unset, table.Unset)
		} else if err := table.Options.To.CheckKey(loaded.Dir); err != nil {
			unset = append(unset, &config.Error{At: table.Options.At, Message: err.Error()})
		}
	}
	if err := errors.Join(unset...); err != nil {
		return err
	}
	parts := []string{counted(int64(len(loaded.Datasets)), "dataset"), counted(int64(tables), "table"), counted(int64(sources), "source")}
	if count := len(loaded.Entities); count > 0 {
		parts = append(parts, counted(int64(count), "kind")+" of entity")
	}
	if count := len(loaded.Indexes); count == 1 {
		parts = append(parts, "1 index")
	} else if count > 1 {
		parts = append(parts, fmt.Sprintf("%d indexes", count))
	}
	if count := len(loaded.BigQuery); count > 0 {
		parts = append(parts, counted(int64(count), "table")+" in BigQuery")
	}
	if loaded.HasModels() {
		models, err := loaded.LoadModels()
		if err != nil {
			return err
		}
		a.showNotes(models)
		kinds := map[model.Kind]int64{}
		for _, node := range models.Nodes {
			kinds[node.Kind]++
		}
		for _, kind := range []model.Kind{model.Seed, model.Model, model.Snapshot, model.Test} {
			if kinds[kind] > 0 {
				parts = append(parts, counted(kinds[kind], string(kind)))
			}
		}
	}
	_, err = fmt.Fprintf(a.stdout, "%s is valid: %s\n", a.safe(loaded.Name), strings.Join(parts, ", "))
	return err
}
