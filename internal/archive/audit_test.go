package archive

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/progress"
)

// auditedArchive has three of each series, and returns the names of a pack and of a large document.
func auditedArchive(t *testing.T) (a *Archive, dir, pack, large string) {
	a, dir = open(t)
	w, definition := a.NewWriter(), []byte(`{"source":"s"}`)
	must(t, a.PutDefinition(t.Context(), definition))
	for i, size := range []int{100, 200, blockBytes + 1} {
		blob, err := w.Put(t.Context(), bytes.NewReader(noise(size)), Blob{})
		must(t, err)
		if large = documentName(blob.SHA256); i == 0 {
			pack = packName(blob.Pack)
		}
		must(t, a.PutManifest(t.Context(), "d", "s", &Manifest{Number: i + 1, Feeds: []Fetch{{Documents: []Document{{Blob: blob}}}}}))
		must(t, a.PutRun(t.Context(), "d", &Run{Number: i + 1, Steps: []Step{{Source: "s", Through: i + 1, Definition: DefinitionID(definition)}}}))
		must(t, a.PutDecision(t.Context(), "e", &Decision{Number: i + 1}))
		must(t, a.PutWatchEdit(t.Context(), &WatchEdit{Number: i + 1}))
	}
	must(t, w.Flush())
	return a, dir, pack, large
}

func TestAuditNamesEachDamagedObject(t *testing.T) {
	a, dir, pack, large := auditedArchive(t)
	found, err := a.Audit(t.Context(), progress.Silent{})
	if err != nil || len(found.Damage) > 0 || found.Documents != 3 || found.Manifests != 3 || found.Runs != 3 || found.Bytes != blockBytes+301 {
		t.Fatalf("a sound archive gave %+v, %v", found, err)
	}
	definition := definitionName(DefinitionID([]byte(`{"source":"s"}`)))
	check := func(name string, damage func(path string, was []byte) error) {
		t.Helper()
		path := filepath.Join(dir, name)
		was, err := os.ReadFile(path)
		must(t, err)
		must(t, damage(path, bytes.Clone(was)))
		found, err := a.Audit(t.Context(), progress.Silent{})
		if err != nil || len(found.Damage) != 1 || !strings.Contains(found.Damage[0], name) {
			t.Errorf("damage to %s gave %q, %v", name, found.Damage, err)
		}
		must(t, os.WriteFile(path, was, 0o644))
	}
	for _, name := range []string{
		pack, large, definition, manifests("d", "s").name(2), manifests("d", "s").name(3), runs("d").name(1), decisions("e").name(2), watchEdits.name(2),
	} {
		check(name, func(path string, _ []byte) error { return os.Remove(path) })
		check(name, func(path string, was []byte) error { return os.WriteFile(path, was[:len(was)/2], 0o644) })
	}
	// These are well formed, so that only a hash can tell.
	check(definition, func(path string, _ []byte) error { return os.WriteFile(path, []byte(`{"source":"t"}`), 0o644) })
	check(large, func(path string, _ []byte) error {
		var other bytes.Buffer
		must(t, writeStream(&other, bytes.NewReader(make([]byte, blockBytes+1))))
		return os.WriteFile(path, other.Bytes(), 0o644)
	})
}
