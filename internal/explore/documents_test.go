package explore

import (
	"strings"
	"testing"
)

func TestOnlyRIDsAreTakenOut(t *testing.T) {
	const same = `{"org_rid":ID,"a\"_rid":ID,"text":"{\"_rid\":null}"}`
	spell := strings.NewReplacer("ID", `"0a1b2c3d-0000-4000-8000-00000000abcd"`).Replace
	for document, want := range map[string]string{
		`{"_rid":ID}`:                           `{}`,
		`{"_rid":ID,"firm__rid":null,"a":1}`:    `{"a":1}`,
		`{"a":"{","_rid":ID,"f__rid":ID,"b":2}`: `{"a":"{","b":2}`,
		`{"l":[{"_rid":ID},{"a":1,"_rid":ID}]}`: `{"l":[{},{"a":1}]}`,
		same:                                    same,
	} {
		if got := string(withoutRIDs([]byte(spell(document)))); got != spell(want) {
			t.Errorf("%s became %s", document, got)
		}
	}
}
