// Package convert reads text as typed values, exactly. What does not fit, or could be read in two ways, is an error.
//
// An error's text never holds the value, so that like failures can be grouped by it.
package convert

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

var errBoolean = errors.New("is not a boolean (true/false, t/f, yes/no, y/n or 1/0): translate it with `map`")

// Converter reads the values of one column. It is safe for concurrent use.
type Converter struct {
	Type schema.Type
	// DecimalComma means that a comma starts the decimals and a point groups thousands.
	DecimalComma bool
	// Zone is the zone of times that have no offset, or nil if it is unknown.
	Zone *time.Location
	// Layouts, if any, replace the spellings of dates that need none. The first that fits wins.
	Layouts []Layout
}

// Append adds text, which is normalized and not empty, to a row as a field of package record.
// After an error the row is as it was.
func (c *Converter) Append(row, text []byte, kind format.Kind) ([]byte, error) {
	var value int64
	var err error
	switch c.Type.Kind {
	case schema.Integer:
		value, err = c.integer(text, kind)
	case schema.Decimal:
		return c.appendDecimal(row, text, kind)
	case schema.Float:
		value, err = c.floatBits(text, kind)
	case schema.Boolean:
		return appendBoolean(row, text)
	case schema.Date, schema.Timestamp, schema.TimestampTZ:
		value, err = c.time(text, kind)
	case schema.JSON:
		return appendJSON(row, text, kind)
	default:
		return record.AppendBytes(row, text), nil
	}
	if err != nil {
		return row, err
	}
	return record.AppendInt(row, value), nil
}

// Boolean reads the usual spellings of true and false, in any case.
func Boolean(text []byte) (bool, error) {
	var buffer [len("false")]byte
	if len(text) > len(buffer) {
		return false, errBoolean
	}
	switch string(appendLower(buffer[:0], text)) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, errBoolean
}

func appendBoolean(row, text []byte) ([]byte, error) {
	value, err := Boolean(text)
	switch {
	case err != nil:
		return row, err
	case value:
		return record.AppendBytes(row, "\x01"), nil
	}
	return record.AppendBytes(row, "\x00"), nil
}

// AppendCanonical spells a converted value, so that equal values have the same text in as many types as can be.
func AppendCanonical(to []byte, t schema.Type, value []byte) []byte {
	switch t.Kind {
	case schema.Integer:
		return strconv.AppendInt(to, record.Int(value), 10)
	case schema.Decimal:
		return appendCanonicalDecimal(to, value, t.Scale)
	case schema.Float:
		return strconv.AppendFloat(to, math.Float64frombits(binary.LittleEndian.Uint64(value)), 'f', -1, 64)
	case schema.Boolean:
		return strconv.AppendBool(to, value[0] == 1)
	case schema.Date:
		return time.UnixMicro(record.Int(value)*microsPerDay).UTC().AppendFormat(to, time.DateOnly)
	case schema.Timestamp:
		return time.UnixMicro(record.Int(value)).UTC().AppendFormat(to, isoLocal)
	case schema.TimestampTZ:
		return time.UnixMicro(record.Int(value)).UTC().AppendFormat(to, time.RFC3339Nano)
	default:
		return append(to, value...)
	}
}

func appendCanonicalDecimal(to, value []byte, scale int) []byte {
	start := len(to)
	if len(value) == 8 {
		to = strconv.AppendInt(to, record.Int(value), 10)
	} else {
		wide := big.NewInt(record.Int(value[8:]))
		wide.Lsh(wide, 64).Add(wide, new(big.Int).SetUint64(binary.LittleEndian.Uint64(value)))
		to = wide.Append(to, 10)
	}
	if to[start] == '-' {
		start++
	}
	for len(to)-start <= scale {
		to = slices.Insert(to, start, '0')
	}
	for ; scale > 0 && to[len(to)-1] == '0'; scale-- {
		to = to[:len(to)-1]
	}
	if scale == 0 {
		return to
	}
	return slices.Insert(to, len(to)-scale, '.')
}
