package scrub

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/millrace/millrace/internal/container"
	"github.com/millrace/millrace/internal/fetch"
)

const secret = "s3cr3t-4f9a"

func newSet(t *testing.T) *Set {
	s := New(nil, t.TempDir())
	s.Add(secret, "${KEY}")
	return s
}

func gzipped(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, strings.Repeat(text, 20))
	_ = writer.Close()
	return packed.String()
}

func zipped(namesAndTexts ...string) string {
	var packed strings.Builder
	writer := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := writer.Create(namesAndTexts[i])
		_, _ = io.WriteString(member, namesAndTexts[i+1])
	}
	_ = writer.Close()
	return packed.String()
}

func members(t *testing.T, document []byte, parts bool) map[string]string {
	all := map[string]string{}
	err := container.Walk(t.Context(), bytes.NewReader(document), container.Options{Parts: parts}, func(member container.Member) {
		if member.Err != nil {
			t.Fatal(member.Err)
		}
		content, _ := io.ReadAll(member.Body)
		if all[member.Name] = string(content); !parts {
			all[member.Name] = ""
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestADocumentReadsAsIfItHadTheReplacement(t *testing.T) {
	for name, build := range map[string]func(key string) string{
		"text":   func(key string) string { return "a," + key },
		"UTF-16": func(key string) string { return "\xff\xfe" + wide("a,"+key+",b") + "\x00" },
		"gzip":   gzipped,
		"a name": func(key string) string { return zipped(key+".csv", "a") },
		"nested": func(key string) string { return zipped("a.csv", "a", "in.zip", zipped("b.csv.gz", gzipped(key))) },
		"a workbook": func(key string) string {
			return zipped("a.xlsx", zipped("[Content_Types].xml", "<a/>", "xl/workbook.xml", strings.Repeat("<a>"+key+"</a>", 20)))
		},
	} {
		got, err := newSet(t).Bytes(t.Context(), []byte(build(secret)))
		if err != nil {
			t.Fatal(name, err)
		}
		clean := []byte(build("${KEY}"))
		for _, parts := range []bool{false, true} {
			if got, want := members(t, got, parts), members(t, clean, parts); !maps.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
		if same, err := newSet(t).Bytes(t.Context(), clean); err != nil || !bytes.Equal(same, clean) {
			t.Errorf("%s: without the secret it was changed (%v)", name, err)
		}
	}
}

func TestABinaryFileKeepsItsOffsets(t *testing.T) {
	if got, err := newSet(t).Bytes(t.Context(), []byte("\x01\x00"+secret+"\x02")); err != nil || string(got) != "\x01\x00***********\x02" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatCannotBeScrubbedWholeIsNotSaved(t *testing.T) {
	packed := gzipped(secret)
	for _, body := range []io.Reader{
		strings.NewReader(packed[:len(packed)-2]),
		io.MultiReader(strings.NewReader(gzipped("a")), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		err := newSet(t).Document(t.Context(), body, func(io.Reader) error { return nil })
		if _, blamed := errors.AsType[*fetch.BodyError](err); !blamed {
			t.Errorf("got %v", err)
		}
	}
}

func TestOnlySecretsAreTakenFromAnEnvironment(t *testing.T) {
	s, dir := New(nil, ""), t.TempDir()
	s.NoteEnvironment([]string{"API_KEY=" + secret, "DB=mysql://me:hunter2hunter@h/db", "PGPASSWORD=postgres", "PWD=" + dir, "SINCE=2020-01-01"})
	const plain = " postgres 2020-01-01 "
	if got := s.Text(secret + " hunter2hunter" + plain + dir); got != "${API_KEY} ***"+plain+dir {
		t.Error(got)
	}
}
