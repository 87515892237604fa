package project

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestAStoredDefinitionHoldsNoValueOfAVariable(t *testing.T) {
	// The value is also a column's name, which must stay as it is.
	t.Setenv("WORD", "name")
	t.Setenv("SALT", `s3"cr\et${WORD}`)
	source := mustLoad(t, map[string]string{sourcePath: `
fetch: {files: a}
format: {csv: {omit: "^${WORD}$"}, members: "${SALT}"}
nulls: ["${SALT}", "$${SALT}"]
tables:
  t:
    columns:
      id: {map: {"${KEY}": "${SALT}"}, clean: [{replace: a, with: "${SALT}"}]}
      name: "${WORD}"
`}).Datasets[0].Sources[0]
	text, err := source.Stored()
	if err != nil || strings.Contains(string(text), "s3") {
		t.Fatalf("stored as %s: %v", text, err)
	}
	var stored Stored
	if err := json.Unmarshal(text, &stored); err != nil {
		t.Fatal(err)
	}
	// Archives hold these, so they must never change.
	expect(t, stored.Variables["WORD"], "47a6e19c60e4842fe22283721eaecc69")
	opened, err := stored.Open(nil)
	forgetPlaces(reflect.ValueOf(&source.Definition))
	expect(t, []any{opened, err}, []any{source.Definition, nil})

	t.Setenv("SALT", "other")
	_, err = stored.Open(nil)
	expect(t, strings.Contains(fmt.Sprint(err), "SALT is not what it was"), true)
	expect(t, os.Unsetenv("SALT"), nil)
	_, err = stored.Open(nil)
	expect(t, fmt.Sprint(err), "the environment variable SALT is not set, and the mapping that d.s was loaded with needs it")
}
