package convert

import (
	"errors"
	"testing"

	"github.com/millrace/millrace/internal/format"
)

func TestSerialDates(t *testing.T) {
	var c Converter
	if _, err := c.Moment([]byte("45621"), format.Number); !errors.Is(err, errSerial) {
		t.Errorf("with no layout, got %v", err)
	}
	layout, err := ParseLayout("serial")
	if err != nil {
		t.Fatal(err)
	}
	c.Layouts = []Layout{layout}
	for text, want := range map[string]string{
		"45621": "2024-11-25", "45621.33333": "2024-11-25T08:00:00", "45621,75": "2024-11-25T18:00:00", "61": "1900-03-01",
		"60": "", "20241125": "", "NaN": "", "2024-11-25": "",
	} {
		if got, err := c.Moment([]byte(text), format.Plain); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s gives %v, %v; want %q", text, got, err, want)
		}
	}
}
