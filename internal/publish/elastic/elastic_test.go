package elastic

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/publish/target"
	"github.com/millrace/millrace/internal/publish/target/targettest"
	"github.com/millrace/millrace/internal/schema"
	"github.com/millrace/millrace/internal/testenv"
)

func open(address string) *Index { return New(&Options{URL: address}, "test") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error with %q", err, want)
	}
}

func find(t *testing.T, x *Index, query object) (ids []string, bodies map[string]string) {
	t.Helper()
	var reply struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	must(t, x.call(t.Context(), http.MethodPost, x.alias+"/_search?size=1000", object{"query": query}, &reply))
	bodies = map[string]string{}
	for _, hit := range reply.Hits.Hits {
		ids, bodies[hit.ID] = append(ids, hit.ID), string(hit.Source)
	}
	return ids, bodies
}

func contents(t *testing.T, x *Index) map[string]string {
	_, bodies := find(t, x, object{"match_all": object{}})
	return bodies
}

// publish makes a generation from pairs of an ID and a body.
func publish(t *testing.T, x *Index, layout target.Layout, pairs ...string) []target.Rejection {
	t.Helper()
	writer, err := x.Create(t.Context(), "g", layout)
	must(t, err)
	defer writer.Close()
	rejections, err := writer.Send(t.Context(), changes(pairs...))
	must(t, err)
	must(t, writer.Commit(t.Context()))
	return rejections
}

func changes(pairs ...string) (all []target.Change) {
	for pair := range slices.Chunk(pairs, 2) {
		change := target.Change{ID: pair[0]}
		if pair[1] != "" {
			change.Body = []byte(pair[1])
		}
		all = append(all, change)
	}
	return all
}

func TestConformance(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Subject {
		t.Parallel()
		address := testenv.OpenSearch(t)
		return targettest.Subject{
			Open:      func() target.Target { return open(address) },
			Documents: func() map[string]string { return contents(t, open(address)) },
			Search: func(word string) []string {
				ids, _ := find(t, open(address), object{"multi_match": object{"query": word}})
				return ids
			},
		}
	})
}

func TestValuesAreQueriedByTheirTypes(t *testing.T) {
	t.Parallel()
	x := open(testenv.OpenSearch(t))
	rejections := publish(t, x, target.Layout{Search: []string{"client", "data.title"}, Fields: []target.Field{
		{Path: "client"}, {Path: "_source"}, {Path: "data", Type: schema.Type{Kind: schema.JSON}},
		{Path: "parts._index", Type: schema.Type{Kind: schema.Integer}},
		{Path: "n", Type: schema.Type{Kind: schema.Integer}},
		{Path: "ratio", Type: schema.Type{Kind: schema.Float}},
		{Path: "fee", Type: schema.Type{Kind: schema.Decimal, Precision: 18, Scale: 2}},
		{Path: "at", Type: schema.Type{Kind: schema.TimestampTZ}},
	}},
		"a", `{"n":700000000000000001,"fee":0.29,"at":"2020-03-04T05:06:07.89Z","client":"Acme Co","ratio":"NaN"}`,
		"b", `{"n":700000000000000003,"fee":9999999999999999.98,"at":"infinity","data":{"title":"Été"}}`,
		"c", `{"x":"_id","_source":"s","_id":1,"parts":[{"_index":2}],"fee":9999999999999999.99}`,
		"bad", `{"n":"many"}`, strings.Repeat("x", 513), `{}`, "", `{}`)
	if len(rejections) != 3 || !strings.Contains(rejections[1].Reason, "failed to parse field [n]") {
		t.Errorf("rejected: %v", rejections)
	}
	for _, c := range []struct {
		field string
		value any
		want  string
	}{
		{"n", 700000000000000003, "b"}, {"fee", 0.29, "a"}, {"fee.keyword", "9999999999999999.99", "c"}, {"at", "2020-03-04", "a"},
		{"client.keyword", "Acme Co", "a"}, {"data.title", "ete", "b"}, {"_source_", "s", "c"}, {"parts._index", 2, "c"},
	} {
		if ids, _ := find(t, x, object{"term": object{c.field: c.value}}); !slices.Equal(ids, []string{c.want}) {
			t.Errorf("%s = %v finds %v", c.field, c.value, ids)
		}
	}
	if got := contents(t, x)["c"]; !strings.HasPrefix(got, `{"x":"_id","_source_":"s","_id_":1,"parts":[{"_index":2}]`) {
		t.Errorf("c is %s", got)
	}
}

func TestOldAndAbandonedIndexesAreDropped(t *testing.T) {
	t.Parallel()
	x := open(testenv.OpenSearch(t))
	lookalike := x.newName()
	must(t, x.call(t.Context(), http.MethodPut, lookalike, nil, nil))
	publish(t, x, target.Layout{}, "a", "{}")
	killed, err := x.Create(t.Context(), "killed", target.Layout{})
	must(t, err)
	publish(t, x, target.Layout{}, "b", "{}")
	_, err = killed.Send(t.Context(), changes("late", "{}"))
	expectError(t, err, "index_not_found")
	marks, err := x.marks(t.Context(), x.alias+"*")
	must(t, err)
	if _, kept := marks[lookalike]; !kept || len(marks) != 2 {
		t.Errorf("left: %v", marks)
	}
}

func TestWhatIsNotOursIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(x *Index){
		"an index": func(*Index) {},
		"an alias": func(x *Index) {
			must(t, x.call(t.Context(), http.MethodPut, x.alias+"-v1", object{"aliases": object{x.alias: object{}}}, nil))
		},
		"another project's": func(x *Index) { publish(t, New(&Options{URL: x.server + "/" + x.alias}, "other"), target.Layout{}) },
	} {
		x := open(testenv.OpenSearch(t))
		prepare(x)
		must(t, x.call(t.Context(), http.MethodPut, x.alias+"/_doc/theirs?refresh=true", object{}, nil))
		_, err := x.Generation(t.Context())
		expectError(t, err, "left alone")
		_, err = x.Create(t.Context(), "g", target.Layout{})
		expectError(t, err, "left alone")
		_, err = x.Update(t.Context(), target.Layout{})
		expectError(t, err, "left alone")
		if got := contents(t, x); len(got) != 1 {
			t.Errorf("%s holds %v", name, got)
		}
	}
}

func TestAnIndexThatTakesNothingIsAnErrorAndRejectsNothing(t *testing.T) {
	t.Parallel()
	x := open(testenv.OpenSearch(t))
	publish(t, x, target.Layout{})
	writer, err := x.Update(t.Context(), target.Layout{})
	must(t, err)
	defer writer.Close()
	live, _, err := x.live(t.Context())
	must(t, err)
	for _, fault := range []struct {
		path, want string
		request    object
	}{
		{"/_settings", "cluster_block_exception", object{"index.blocks.write": true}},
		{"/_alias/" + x.alias, "no write index", object{"is_write_index": false}},
		{"/_alias/" + x.alias, "cluster_block_exception", object{"is_write_index": true}},
		{"/_settings", "pipeline with id", object{"index.default_pipeline": "absent"}},
	} {
		must(t, x.call(t.Context(), http.MethodPut, live+fault.path, fault.request, nil))
		_, err = writer.Send(t.Context(), changes("a", "{}"))
		expectError(t, err, fault.want)
	}
}
