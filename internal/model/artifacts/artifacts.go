// Package artifacts writes the JSON files that dbt keeps in target/, for the tools that read them.
package artifacts

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/scratch"
)

// dbtVersion is the release whose files these follow. Readers choose their parser by it.
const dbtVersion = "1.11.0"

// Invocation is the command that an artifact reports on.
type Invocation struct {
	// ID is the renderer's InvocationID, and Command is such as build or test.
	ID, Command string
	Started     time.Time
}

type object = map[string]any

func metadata(schema, invocation string) object {
	return object{
		"dbt_schema_version": "https://schemas.getdbt.com/dbt/" + schema + ".json", "dbt_version": dbtVersion,
		"generated_at": time.Now().UTC(), "invocation_id": orNull(invocation), "env": object{},
	}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// write replaces target/name in the project's folder, so that a reader never sees half of it.
func write(dir, name string, content object) error {
	target := filepath.Join(dir, "target")
	if err := os.MkdirAll(target, 0o750); err != nil {
		return err
	}
	if err := scratch.Replace(filepath.Join(target, name), 0o644, func(to io.Writer) error {
		encoder := json.NewEncoder(to)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(content)
	}); err != nil {
		return fmt.Errorf("writing target/%s: %w", name, err)
	}
	return nil
}
