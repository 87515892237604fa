package xml

import (
	"fmt"
	"strings"
	"testing"
)

func TestManyPartsChangeNoResult(t *testing.T) {
	shape := with(each("r", "a", "p:a", "@a", "a[2]", "a[last()]", "a[9]", "~last_name", "~annee", "~größe", "~id", "~none", "../h/a", "g/a"),
		each("a", ".", "../@a", "../LastName"))
	document := func(padding string) string {
		record := `<r a="x" ID="%d">_<a>1</a><A>no</A><LastName>Doe</LastName>_<p:a>2</p:a><Année>9</Année><Größe>L</Größe><g>_<a>in</a></g><a>3</a></r>`
		return strings.ReplaceAll("<all>_<h>_<a>head</a></h>"+fmt.Sprintf(record+record, 1, 2)+"</all>", "_", padding)
	}
	var padding strings.Builder
	for i := range 3 * manyParts {
		fmt.Fprintf(&padding, "<other%d/> ", i)
	}
	const record = "1+2+3,2,x,2,3,,Doe,9,L,%d,,head,in[1,x,Doe][2,x,Doe][3,x,Doe]"
	for _, padding := range []string{"", padding.String()} {
		if got, want := read(t, document(padding), shape), fmt.Sprintf(record+" "+record, 1, 2); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
