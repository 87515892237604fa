package build

import (
	"reflect"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/model"
)

func seedOf(content string) (*textRows, error) {
	return readSeed(&model.Node{At: config.Pos{File: "s.csv"}}, []byte(content), true, func(string) {})
}

func TestASeedAsPeopleSaveItEqualsACleanOne(t *testing.T) {
	for clean, variants := range map[string][]string{
		"id,name\n1,\"Ann, B\"\n2,\n": {
			"\ufeffid;name\r\n1;Ann, B\r\n;\r\n\r\n2;\r\n",
			"sep=;\nid;name\n1;Ann, B\n2",
			"People\n\nid,name\n1,\"Ann, B\"\n2,\n",
			"People of 2024,\n,\nid,name\n1,\"Ann, B\"\n2,\n,\n",
			"People, 2024\nid\tname\n1\tAnn, B\n2\t\n\t\n",
			"People\nid|name\r1|Ann, B\r2|\r",
			"\n\nid,name,,\n1,\"Ann, B\",,\n2,null,,\n",
		},
		"code,name\nfr,France\nde,Germany\n": {"Countries we serve\ncode;name\nfr;France\nde;Germany\n", "Countries,\ncode,name\nfr,France\nde,Germany\n"},
		// These are clean already, and must not be taken for more than they are.
		"from,to\nto,from\nFrom,To\n":              {"from;to\nto;from\nFrom;To\n"},
		"tags\n\"a;b\"\n\"c;d\"\n":                 {"tags\na;b\nc;d\n"},
		"Time of day\n\"10:30\"\n\"11:30\"\n":      {"Time of day\n10:30\n11:30\n"},
		"a,b\n\"x;y;z\",\"5'6\"\"\"\n\"Total\",\n": {"a,b\nx;y;z,5'6\"\nTotal\n"},
	} {
		want, err := seedOf(clean)
		if err != nil || want.count != 2 {
			t.Fatalf("%q gives %+v, %v", clean, want, err)
		}
		for _, content := range variants {
			if got, err := seedOf(content); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives %+v, %v", content, got, err)
			}
		}
	}
}

func TestASeedsFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                     "no header",
		"a,b\n\xe9,1\n":        "not UTF-8",
		"a,a\n1,2\n":           "column 2 of the header",
		",a\n0,1\n1,2\n":       "column 1 of the header",
		"a,\n1,2\n3,4\n":       "s.csv:2: column 2 has a value",
		"a,b\n1,2\n1,2,3\n":    "s.csv:3: the row has 3 cells",
		"a,b\n1,\"x\n2,y\n3,z": "s.csv:2: cell 2 starts with a quote",
	} {
		if _, err := seedOf(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}
