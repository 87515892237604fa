package expression

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/schema"
)

func evaluate(source string) (string, error) {
	field := func(text string, kind schema.Kind, layouts ...convert.Layout) Field {
		return Field{&Cell{Text: text, Converter: &convert.Converter{Type: schema.Type{Kind: kind}, Layouts: layouts}}}
	}
	layout, _ := convert.ParseLayout("%m/%d/%Y")
	row := map[string]any{
		"amount": field("$1,000.10", schema.Decimal), "year": field("2020", schema.Integer), "qty": field("3", schema.Integer),
		"a": field("10", schema.Text), "b": field("9", schema.Text), "name": field("Zoë Doe", schema.Text), "count": field("Y", schema.Boolean),
		"filed": field("12/31/2019", schema.Date, layout), "parent.id": "p", "document.name": "2020_q1.csv",
	}
	rules := new(convert.Converter)
	program, err := Compile(source, rules)
	if err != nil {
		return "", err
	}
	var inputs []any
	for _, name := range program.Inputs {
		inputs = append(inputs, row[name])
	}
	value, err := new(Machine).Run(program, inputs)
	if err != nil {
		return "", err
	}
	text, _, err := Spell(value, rules)
	return text, err
}

func TestResults(t *testing.T) {
	for source, want := range map[string]string{
		"amount > 0 && year == 2020 and year == '2020'": "true", "qty * amount": "3000.3", "qty + year": "2023", "a + b": "109",
		"a + ' ' + b": "10 9", "int(a) + 1": "11", "a > b": "false", "year > qty": "true", "0.1 + 0.2": "0.3", "-amount": "-1000.1",
		"a / 4": "2.5", "a / 3 * 3": "10", "round(a / 3, 2)": "3.33", "round(-2.5)": "-3", "a % 3": "1", "2 ** -2": "0.25", "floor(-1.5)": "-2",
		"x + 1": "", "x > 0": "", "!(x > 0)": "", "x > 0 || true": "true", "x > 0 && false": "false", "x > 0 && true": "", "false && 1 / 0 > 1": "false",
		"x != nil": "false", "x != 'Total'": "true", "x ?? 'y'": "y", "upper(x)": "", "x[0:2]": "", "x > 0 ? 1 : 2": "2", "(x ?? qty) + year": "2023",
		"x not matches 'a'": "true", "x contains 'a'": "false", "name matches '^Z'": "true", "name startsWith 'Zo'": "true", "name == 5": "false",
		"upper(name)": "ZOË DOE", "name[0:3]": "Zoë", "name[-3:]": "Doe", "len(name)": "7", "split(name, ' ')[1]": "Doe", "split(name, ' ')[2]": "",
		"a[-5:1]": "1", "a[1:0]": "", "split(name, ' ')[-1]": "Doe", "string([a, date(filed)])": "[10 2019-12-31]",
		"name | lower() | replace('o', '0')": "z0ë d0e", "trim(a, '0')": "1", "document.name[0:4]": "2020", "parent?.id": "p", "$env['a']": "10",
		"year in [2019, 2020]": "true", "year in 2000..2019": "false", "x in ['a']": "false", "b not in ['9']": "false", "0 < qty < 4": "true",
		"filed < '2020-01-01'": "true", "filed == '2019-12-31'": "true", "filed > '1/1/2019'": "true", "filed == '00/00/0000'": "false",
		"date('4.3.2020', '%d.%m.%Y')": "2020-03-04", "date(filed)": "2019-12-31", "count && count == true": "true",
		"extract(document.name, 'q([1-4])')": "1", "extract(name, '[0-9]')": "", "join([a, x, b], '-')": "10-9", "max(qty, x, a)": "10",
		"sort([year, x, qty])[0]": "3", "sort([a, b], 'desc')[0]": "9", "mean(amount, x, 0.1)": "500.1", "mean([x])": "",
		"sum([amount, x, 0.2])": "1000.3", "filter([a, x, b], # > 9)": `["10"]`, "let n = qty * 2; n + 1": "7", "{k: a / 4}": `{"k":2.5}`,
		`fromJSON('{"n":700000000000000000001}').n`: "700000000000000000001", "if qty > 1 { 'many' } else { 'one' }": "many",
	} {
		if got, err := evaluate(source); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"now()": "not available", "nope(a)": "unknown function", "upper()": "arguments", "a +": "unexpected", "a matches '('": "regexp",
		"name * 2": "not a number", "a / 0": "division by zero", "'1,23' == 1.23": "`decimal", "9 ** 999999": "too large", "name.x()": "no methods",
	} {
		if _, err := evaluate(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
