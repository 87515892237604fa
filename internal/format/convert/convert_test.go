package convert

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/record"
	"github.com/millrace/millrace/internal/schema"
)

// converter reads "type|setting", where a setting is a comma, a zone or a layout.
func converter(t testing.TB, spec string) *Converter {
	t.Helper()
	c := new(Converter)
	name, setting, _ := strings.Cut(spec, "|")
	err := c.Type.UnmarshalText([]byte(name))
	switch {
	case setting == ",":
		c.DecimalComma = true
	case strings.Contains(setting, "%"):
		for text := range strings.SplitSeq(setting, "|") {
			layout, err := ParseLayout(text)
			if err != nil {
				t.Fatal(err)
			}
			c.Layouts = append(c.Layouts, layout)
		}
	case setting != "":
		c.Zone, err = time.LoadLocation(setting)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func canonical(c *Converter, text string, kind format.Kind) (string, error) {
	row, err := c.Append(nil, []byte(text), kind)
	if err != nil {
		return "", err
	}
	value, _ := record.Next(row)
	return string(AppendCanonical(nil, c.Type, value)), nil
}

func TestConversion(t *testing.T) {
	nines := strings.Repeat("9", 38)
	// Each is pairs of a text and its canonical value, or after ! a part of its error.
	for spec, pairs := range map[string][]string{
		"integer": {
			"007", "7", "－１，２３４", "-1234", "12.0", "12", "1,234,567", "1234567", "1e3", "1000", "(5)", "-5", "5-", "-5", "−5", "-5", "-0", "0",
			"1\u00a0234", "1234", "1'234", "1234", "-9223372036854775808", "-9223372036854775808", "9223372036854775808", "!64-bit",
			"1.5", "!whole", "1,23", "!`decimal", "0,123", "!`decimal", "1,234 567", "!`decimal", "12B", "!not a number",
			"(-5)", "!not a number", "(5", "!not a number", "50¢", "!not a number", "-", "!not a number", "1e99999", "!not a number",
		},
		"decimal(5,2)":   {"1.500", "1.5", "($12.50)", "-12.5", "-$.05", "-0.05", "12 €", "12", "1.005", "!not rounded", "1000", "!too large", "125e-2", "1.25"},
		"decimal(9,2)|,": {"1.234,5", "1234.5", "1,23", "1.23", "1.23", "!`decimal"},
		"decimal(38,0)":  {nines, nines, "-" + nines, "-" + nines, "1" + nines, "!too large"},
		"float":          {"1.5e3", "1500", "-0.0", "0", "NaN", "!not a number", "Inf", "!not a number", "1e400", "!range", "1e-400", "!range"},
		"boolean":        {"YES", "true", "f", "false", "0", "false", "maybe", "!`map`"},
		"date": {
			"2020-03-04", "2020-03-04", "2020/3/4", "2020-03-04", "20200304", "2020-03-04", "Mar 4, 2020", "2020-03-04",
			"4-MAR-2020", "2020-03-04", "04MAR2020", "2020-03-04", "Sept. 1st, 2020", "2020-09-01", "Wednesday, 4th of March 2020", "2020-03-04",
			"1969-12-31T00:00:00Z", "1969-12-31", "3 August 2020", "2020-08-03", "03/04/2020", `!"%m/%d/%Y" or "%d/%m/%Y"`, "4-Mar-20", `!"%d-%b-%y"`, "March 2020", "!`format`",
			"2021-02-29", "!not a real", "0000-00-00", "!not a real", "2020-03-04 10:00", "!time of day", "2020-03/04", "!`format`",
		},
		"date|%m/%d/%Y|%d/%m/%Y": {
			"03/04/2020", "!two layouts", "4/4/2020", "2020-04-04", "25/3/2020", "2020-03-25", "3/25/2020", "2020-03-25", "25/25/2020", "!not a real",
		},
		"date|%m/%d/%y":       {"3/4/68", "2068-03-04", "03/04/69", "1969-03-04", "13/4/20", "!not a real", "3/4/2020", "!`format`", "May 18, 2012", `!add "%b %d, %Y"`},
		"date|%Y%m%d":         {"20201101", "2020-11-01", "2020111", "!`format`"},
		"date|%Y-%j":          {"2020-366", "2020-12-31", "2021-366", "!not a real"},
		"date|%d.%m.%Y %H:%M": {"31.12.1960 23:59", "1960-12-31"},
		"timestamp": {
			"2020-03-04", "2020-03-04T00:00:00", "2020-03-04 12:05 am", "2020-03-04T00:05:00", "Mar 4, 2020 at 3 PM", "2020-03-04T15:00:00",
			"20200304T101112", "2020-03-04T10:11:12", "2020-03-04T10:11:12.1234567", "2020-03-04T10:11:12.123456",
			"2020-03-04T10:11:12.1234567891", "!`format`", "2020-03-04T10:11Z", "!`timezone`", "2020-03-04 25:00", "!not a real",
		},
		"timestamp|Asia/Tokyo": {"2020-03-04T20:00Z", "2020-03-05T05:00:00"},
		"timestamptz":          {"2020-03-04 10:00:00 -0530", "2020-03-04T15:30:00Z", "2020-03-04 10:00 UTC", "2020-03-04T10:00:00Z", "2020-03-04 10:00", "!`timezone`"},
		"timestamptz|%s":       {"86400", "1970-01-02T00:00:00Z"},
		"timestamptz|America/New_York": {
			"2020-07-01 12:00", "2020-07-01T16:00:00Z", "2020-03-08 03:00", "2020-03-08T07:00:00Z", "2020-03-08 02:30", "!does not exist", "2020-11-01 01:30", "!twice",
		},
		"json": {
			`{ "a": [1.10, "\ud83d\ude00"] }`, `{"a":[1.10,"\ud83d\ude00"]}`, "{a}", "!not valid", `"\ud83d"`, "!half",
			strings.Repeat("[", 1001) + strings.Repeat("]", 1001), "!nested",
		},
	} {
		c := converter(t, spec)
		for i := 0; i < len(pairs); i += 2 {
			got, err := canonical(c, pairs[i], format.Plain)
			reason, fails := strings.CutPrefix(pairs[i+1], "!")
			if fails && (err == nil || !strings.Contains(err.Error(), reason)) || !fails && got != pairs[i+1] {
				t.Errorf("%s %q: got %q, %v; want %s", spec, pairs[i], got, err, pairs[i+1])
			}
		}
	}
}

func TestKindOverridesConventions(t *testing.T) {
	for _, test := range []struct {
		spec, text, want string
		kind             format.Kind
	}{
		{"decimal(9,3)|,", "1.234", "1.234", format.Number},
		{"date|%m/%d/%Y", "2020-03-04", "2020-03-04", format.Time},
		{"json", "a<b", `"a<b"`, format.String},
	} {
		if got, err := canonical(converter(t, test.spec), test.text, test.kind); got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func TestNormalize(t *testing.T) {
	for text, want := range map[string]string{"\u00a0e\u0301 ": "é", "\x00 a\x00b": "ab", "long enough\x00": "long enough", " \t": "", " plain text ": "plain text"} {
		if got := Normalize([]byte(text)); string(got) != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestDecimalsKeepTheirValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		precision := 1 + random.IntN(schema.MaxPrecision)
		c := &Converter{Type: schema.Type{Kind: schema.Decimal, Precision: precision, Scale: random.IntN(precision + 1)}}
		text := []string{"", "-"}[random.IntN(2)]
		for i := range precision {
			if i == precision-c.Type.Scale {
				text += "."
			}
			text += string(rune('0' + random.IntN(10)))
		}
		want, _ := new(big.Rat).SetString(text)
		places, _ := want.FloatPrec()
		if got, err := canonical(c, text, format.Plain); got != want.FloatString(places) {
			t.Fatalf("%s %s: got %s, %v", c.Type, text, got, err)
		}
	}
}

func FuzzCanonicalTextReadsBack(f *testing.F) {
	var converters []*Converter
	for _, spec := range []string{"integer", "decimal(30,4)", "float", "date", "timestamp", "json"} {
		converters = append(converters, converter(f, spec))
	}
	for _, seed := range []string{"($1,234.50)", "1e3", "Mar 4, 2020 3:04:05.6 PM", "2020-03-04T00:00+01:00", `["\ud83d\ude00"]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range converters {
			if first, err := canonical(c, text, format.Plain); err == nil {
				if second, err := canonical(c, first, format.Plain); second != first {
					t.Errorf("%s %q: %q, then %q, %v", c.Type, text, first, second, err)
				}
			}
		}
	})
}
