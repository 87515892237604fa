package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/format"
	jsonformat "github.com/millrace/millrace/internal/format/json"
	"github.com/millrace/millrace/internal/record"
)

var (
	errJSON      = errors.New("is not valid JSON")
	errJSONDepth = fmt.Errorf("is JSON nested more than %d deep", format.MaxDepth)
	errSurrogate = errors.New("is JSON with an escape for half of a character")
)

// appendJSON also refuses the valid JSON that a warehouse would reject, and a whole load with it.
func appendJSON(row, text []byte, kind format.Kind) ([]byte, error) {
	var room [1024]byte
	switch compact, err := jsonformat.AppendCompact(room[:0], text); {
	case err == nil:
		return record.AppendBytes(row, compact), nil
	case errors.Is(err, jsonformat.ErrDepth):
		return row, errJSONDepth
	case errors.Is(err, jsonformat.ErrSurrogate):
		return row, errSurrogate
	case kind != format.String && kind != format.Time:
		return row, errJSON
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(string(text)); err != nil {
		return row, err
	}
	return record.AppendBytes(row, bytes.TrimSpace(quoted.Bytes())), nil
}
