package artifacts_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/millrace/millrace/internal/model"
	"github.com/millrace/millrace/internal/model/artifacts"
	"github.com/millrace/millrace/internal/model/parse"
)

func TestArtifactsHaveDbtsShape(t *testing.T) {
	dir := t.TempDir()
	archive, err := txtar.ParseFile("../parse/testdata/shop.txtar")
	if err != nil {
		t.Fatal(err)
	}
	archive.Files = append(archive.Files,
		txtar.File{Name: "macros/cents.sql", Data: []byte("{% macro cents() %}100{% endmacro %}")},
		txtar.File{Name: "macros/cents.yml", Data: []byte("macros: [{name: cents, description: In cents}]")})
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal("unpacking the project:", err)
	}
	project, _, err := parse.Load(parse.Options{Dir: dir, Engine: "duckdb"})
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	invocation := artifacts.Invocation{ID: "one", Command: "build", Started: now}
	if err := errors.Join(
		artifacts.WriteManifest(dir, project, map[string]string{"model.shop.sales": "select 1"}),
		artifacts.WriteRunResults(dir, []model.Result{{ID: "test.shop.no_refunds", Status: model.Fail, Failures: 3}}, invocation),
		artifacts.WriteSources(dir, []artifacts.Freshness{{Node: project.Nodes[0], Status: model.Warn, LoadedAt: now.Add(-time.Hour), CheckedAt: now}}, invocation),
	); err != nil {
		t.Fatal(err)
	}
	for place, want := range map[string]string{
		"manifest/nodes/model.shop.sales/compiled_code":       "select 1",
		"manifest/nodes/model.shop.sales/depends_on/nodes":    "[model.shop.stg_orders model.helpers.days]",
		"manifest/nodes/model.shop.stg_orders/config/meta":    "map[owner:data tier:2]",
		"manifest/child_map/source.shop.till.stores":          "[]",
		"manifest/sources/source.shop.till.orders/identifier": "order_lines",
		"manifest/macros/macro.shop.cents/description":        "In cents",
		"run_results/results/failures":                        "3",
		"run_results/metadata/invocation_id":                  "one",
		"sources/results/max_loaded_at_time_ago_in_s":         "3600",
		"sources/results/criteria/warn_after":                 "map[count:5 period:minute]",
	} {
		keys := strings.Split(place, "/")
		data, err := os.ReadFile(filepath.Join(dir, "target", keys[0]+".json"))
		var value any
		if err = errors.Join(err, json.Unmarshal(data, &value)); err != nil {
			t.Fatal(err)
		}
		for _, key := range keys[1:] {
			if list, ok := value.([]any); ok {
				value = list[0]
			}
			members, _ := value.(map[string]any)
			value = members[key]
		}
		if got := fmt.Sprint(value); got != want {
			t.Errorf("%s is %s, want %s", place, got, want)
		}
	}
}
