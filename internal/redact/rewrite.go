package redact

import (
	"errors"
	"io"
	"io/fs"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/scratch"
)

// Editor copies one file, less some records. cut is the error that ended body early.
type Editor func(to io.Writer, body io.Reader) (cut, err error)

// Blanking returns the Editor that blanks records, which are given by their raw bytes, where they stand.
func (s Style) Blanking(records [][]byte) Editor {
	return func(to io.Writer, body io.Reader) (cut, err error) { return file(to, body, s, records) }
}

// Rewriting returns the Editor that has a format write a file again. One that it cannot read, or that has none of the
// records, is copied as it is. in describes the files, and lacks only a Body.
func Rewriting(redactor format.Redactor, in format.Input, records [][]byte) Editor {
	unwanted := map[string]bool{}
	for _, raw := range records {
		unwanted[string(raw)] = true
	}
	return func(to io.Writer, body io.Reader) (cut, err error) {
		spool, err := scratch.Unnamed(in.TempDir)
		if err != nil {
			return nil, err
		}
		defer spool.Close()
		size, cut := io.Copy(spool, body)
		if isLocal(cut) {
			return nil, cut
		}
		in.Body = io.NewSectionReader(spool, 0, size)
		redacted, err := redactor.Redact(in, func(raw []byte) bool { return unwanted[string(raw)] })
		switch {
		case isLocal(err):
		case err != nil || redacted == nil:
			_, err = io.Copy(to, io.NewSectionReader(spool, 0, size))
		default:
			_, err = to.Write(redacted)
		}
		return cut, err
	}
}

func isLocal(err error) bool {
	_, local := errors.AsType[*fs.PathError](err)
	return local
}
