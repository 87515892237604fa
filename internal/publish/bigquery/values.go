package bigquery

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	bigNumericWhole = 38
	deepestJSON     = 500
)

var moment = regexp.MustCompile(`^\d{4}-\d\d-\d\d(T[\d:]{8}(\.\d{1,6})?(Z|[+-][\d:]+)?)?$`)

// check refuses what BigQuery would change without a word, or refuse without naming the column.
func (c column) check(value []byte) error {
	if value == nil {
		return nil
	}
	var flaw string
	switch c.Type {
	case "DATE", "DATETIME", "TIMESTAMP":
		if !moment.Match(value) || bytes.HasPrefix(value, []byte("0000")) {
			flaw = "a date outside the years 1 to 9999, or a time finer than a microsecond"
		}
	case "NUMERIC", "BIGNUMERIC":
		whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(value, []byte("-")), []byte("."))
		if len(whole) > bigNumericWhole || len(bytes.TrimRight(fraction, "0")) > bigNumericScale {
			flaw = "a number of more than 38 digits before or after the point"
		} else if len(bytes.Trim(whole, "0123456789")) > 0 {
			flaw = "a decimal that is infinite or NaN"
		}
	case "JSON":
		flaw = flawInJSON(gjson.ParseBytes(value), 1)
	}
	if flaw != "" {
		return fmt.Errorf("the column %s has %s, which BigQuery cannot hold: cast it to text in a model, or leave it out of columns", c.Name, flaw)
	}
	return nil
}

func flawInJSON(value gjson.Result, depth int) (flaw string) {
	switch {
	case value.Type == gjson.Number && !fits64Bits(value.Raw):
		return "a number in JSON with more digits than 64 bits keep"
	case value.Type != gjson.JSON:
		return ""
	case depth > deepestJSON:
		return "JSON that is nested more than 500 deep"
	}
	seen := map[string]bool{}
	value.ForEach(func(key, member gjson.Result) bool {
		if flaw = flawInJSON(member, depth+1); key.Type == gjson.String {
			if seen[key.Str] {
				flaw = "a JSON object with one key twice"
			}
			seen[key.Str] = true
		}
		return flaw == ""
	})
	return flaw
}

func fits64Bits(number string) bool {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return true
	}
	if _, err := strconv.ParseUint(number, 10, 64); err == nil {
		return true
	}
	float, err := strconv.ParseFloat(number, 64)
	return err == nil && significant(number) == significant(strconv.FormatFloat(float, 'e', -1, 64))
}

func significant(number string) string {
	digits, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(digits, ".", "", 1), "-0")
}
