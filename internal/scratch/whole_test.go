package scratch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedReplacementLeavesOnlyTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for text, failure := range map[string]error{"whole": nil, "half": io.ErrShortWrite} {
		if err := Replace(path, 0o644, func(to io.Writer) error {
			_, err := io.WriteString(to, text)
			return errors.Join(err, failure)
		}); !errors.Is(err, failure) {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(path)
	if all, _ := os.ReadDir(filepath.Dir(path)); string(text) != "whole" || len(all) != 1 {
		t.Errorf("it has %q, among %v", text, all)
	}
}
