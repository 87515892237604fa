package archive

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyDeadUploadsAreStrays(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	a, err := Open(t.Context(), dir)
	check(err)
	live := a.NewWriter()
	blob, err := live.Put(t.Context(), strings.NewReader("under way"), Blob{})
	check(err)
	dead := filepath.Join(dir, uploadsFolder, "1")
	check(os.WriteFile(dead, []byte("killed"), 0o600))
	_, err = a.RemoveStrays(t.Context(), nil, false, func() error { return nil })
	check(err)
	if _, err := os.Stat(dead); err == nil {
		t.Error("the dead upload is still there")
	}
	check(live.Flush())

	// The missing manifest may be the one that names the pack.
	check(a.PutManifest(t.Context(), "d", "s", &Manifest{Number: 2}))
	stored, err := a.StoredDocuments(t.Context())
	check(err)
	if _, err := a.RemoveStrays(t.Context(), stored, true, func() error { return nil }); err == nil {
		t.Error("a gap in the manifests was passed over")
	}
	_, err = a.Read(t.Context(), blob)
	check(err)
}
