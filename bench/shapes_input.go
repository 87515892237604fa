package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

const (
	wideColumns = 300
	nestedDepth = 50
)

var wideTypes = []string{"integer", "text", "decimal(18,2)", "date", "text"}

func writeWide(w io.Writer, rows int) error {
	f, out, row := newFaker(1), csv.NewWriter(w), []string{"id"}
	for i := range wideColumns {
		row = append(row, "c"+strconv.Itoa(i))
	}
	values := []func() string{
		func() string { return strconv.Itoa(f.IntN(100_000)) },
		f.name,
		func() string { return strconv.FormatFloat(f.Float64()*10_000, 'f', 2, 64) },
		func() string { return f.moment().Format(time.DateOnly) },
		func() string { return f.pick([]string{"", "", f.pick(industries)}) },
	}
	for id := range rows + 1 {
		if err := out.Write(row); err != nil {
			return err
		}
		row[0] = strconv.Itoa(id)
		for i := range wideColumns {
			row[i+1] = values[i%len(values)]()
		}
	}
	out.Flush()
	return out.Error()
}

// writeLongText makes cells of 10 KB, but one in 100 of 100 KB and one in 2,000 of 5 MB.
func writeLongText(w io.Writer, rows int) error {
	f, out := newFaker(2), csv.NewWriter(w)
	_ = out.Write([]string{"id", "body"}) // The writer keeps its first error.
	for id := range rows {
		size := 10_000
		if id%2000 == 7 {
			size = 5_000_000
		} else if id%100 == 7 {
			size = 100_000
		}
		var body strings.Builder
		for body.Len() < size {
			body.WriteString(f.prose(5, 30) + f.pick([]string{", ", ". ", ".\n", ` "café" `, " – "}))
		}
		_ = out.Write([]string{strconv.Itoa(id), body.String() + "End"})
	}
	out.Flush()
	return out.Error()
}

// writeNested gives the first record twice as many children as there are records.
func writeNested(w io.Writer, rows int) error {
	f := newFaker(3)
	for id := range rows {
		parties := make([]string, f.between(1, 5))
		if id == 0 {
			parties = make([]string, 2*rows)
		}
		for i := range parties {
			payments := make([]string, f.between(0, 6))
			for j := range payments {
				payments[j] = fmt.Sprintf(`{"amount":%d}`, f.IntN(100_000))
			}
			parties[i] = fmt.Sprintf(`{"name":%q,"payments":[%s]}`, f.company(), strings.Join(payments, ","))
		}
		_, err := fmt.Fprintf(w, `{"id":"%d",%s"v":%q%s,"parties":[%s]}`+"\n",
			id, strings.Repeat(`"n":{`, nestedDepth), f.name(), strings.Repeat("}", nestedDepth), strings.Join(parties, ","))
		if err != nil {
			return err
		}
	}
	return nil
}
