package export

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"strings"
)

// CSV is safe to open in a spreadsheet: a header or a text that could start a formula gets a leading apostrophe.
func CSV(out *bufio.Writer, result Result) error { return writeCSV(out, result, true) }

// VerbatimCSV changes no value, and so is for programs only.
func VerbatimCSV(out *bufio.Writer, result Result) error { return writeCSV(out, result, false) }

// Guard keeps a spreadsheet from running a text as a formula. Where Excel expects semicolons, as in most of Europe,
// it ignores the quotes around a field, so a cell also starts after each semicolon and line break.
func Guard(text string) string {
	if startsFormula([]byte(text[:min(1, len(text))])) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ";\r\n") {
		return innerFormula.ReplaceAllString(text, "$1'$2")
	}
	return text
}

var innerFormula = regexp.MustCompile(`([;\r\n]"*)([-=+@])`)

func writeCSV(out *bufio.Writer, result Result, guarded bool) error {
	writer := csv.NewWriter(out)
	cells := make([]string, len(result.Columns))
	write := func(values [][]byte, header bool) error {
		if len(values) == 1 && len(values[0]) == 0 {
			// Readers skip an empty line, and would lose the row.
			writer.Flush()
			_, err := out.WriteString("\"\"\n")
			return err
		}
		for i, value := range values {
			cells[i] = string(value)
			if guarded && (header || !result.Columns[i].Type.IsNumber()) {
				cells[i] = Guard(cells[i])
			}
		}
		return writer.Write(cells)
	}
	var header [][]byte
	for _, column := range result.Columns {
		header = append(header, []byte(column.Name))
	}
	if err := write(header, true); err != nil {
		return err
	}
	if err := result.Each(func(values [][]byte) error { return write(values, false) }); err != nil {
		return err
	}
	writer.Flush()
	return writer.Error()
}
