package pipeline

import (
	"context"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/artifacts"
	"github.com/millrace/millrace/internal/model/render"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/warehouse"
)

// Compiled is a node's SQL, and the file that has it, relative to the project.
type Compiled struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
	SQL  string `json:"sql"`
}

// Compile writes the nodes' SQL under target/compiled. It changes nothing in the warehouse.
func (p *Pipeline) Compile(ctx context.Context, models *project.Models, nodes []*model.Node, fullRefresh bool) ([]Compiled, error) {
	db := &trialDB{house: p.Warehouse}
	defer db.close()
	all, byID := []Compiled{}, map[string]string{}
	for _, node := range nodes {
		if node.Kind == model.Source || node.Kind == model.Seed {
			continue
		}
		session := render.Session{DB: db, Command: "compile", FullRefresh: fullRefresh, Log: func(message string) { p.Progress.Note("%s", message) }}
		var err error
		if session.Incremental, err = isIncremental(ctx, db, node, fullRefresh); err != nil {
			return nil, err
		}
		query, err := models.Renderer.Compile(ctx, node, session)
		if err != nil {
			return nil, err
		}
		compiled := Compiled{ID: node.ID, Name: node.Name, Path: compiledPath(node), SQL: p.Project.Secrets.Redact(query.SQL)}
		path := filepath.Join(p.Project.Dir, compiled.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(compiled.SQL), 0o644); err != nil {
			return nil, err
		}
		all, byID[node.ID] = append(all, compiled), compiled.SQL
	}
	return all, artifacts.WriteManifest(p.Project.Dir, models.Project, byID)
}

// compiledPath is dbt's: a node that shares its file with others has a file of its own, in a folder of that file's name.
func compiledPath(node *model.Node) string {
	path := filepath.Join(node.Package, node.At.File)
	if node.Generic != nil || node.Kind == model.Snapshot {
		path = filepath.Join(path, filepath.Base(node.Name)+".sql")
	}
	// Rooting the path keeps it inside the folder, wherever the project's files are.
	return filepath.Join("target", "compiled", filepath.Clean("/"+path))
}

func isIncremental(ctx context.Context, q warehouse.Querier, node *model.Node, fullRefresh bool) (bool, error) {
	if node.Config.FullRefresh != nil {
		fullRefresh = *node.Config.FullRefresh
	}
	if node.Config.Materialized != "incremental" || fullRefresh {
		return false, nil
	}
	return warehouse.HasTable(ctx, q, warehouse.Table{Schema: node.Relation.Schema, Name: node.Relation.Name})
}

// trialDB is a transaction that begins when it is first used, and never commits.
type trialDB struct {
	house warehouse.Warehouse
	tx    warehouse.Tx
}

func (t *trialDB) begin(ctx context.Context) error {
	if t.tx != nil {
		return nil
	}
	tx, err := t.house.Begin(ctx)
	if err == nil {
		t.tx = tx
	}
	return err
}

func (t *trialDB) Query(ctx context.Context, query string, args ...any) (warehouse.Rows, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	return t.tx.Query(ctx, query, args...)
}

func (t *trialDB) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	if err := t.begin(ctx); err != nil {
		return 0, err
	}
	return t.tx.Exec(ctx, statement, args...)
}

func (t *trialDB) close() {
	if t.tx != nil {
		t.tx.Rollback()
	}
}
