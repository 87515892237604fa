package convert

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

type commonLayout struct {
	text   string
	layout Layout
}

var commonLayouts = sync.OnceValue(func() (all []commonLayout) {
	days := []string{
		"%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y",
		"%d-%b-%y", "%d %b %y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%Y-%m-%d", "%Y/%m/%d",
	}
	for _, clock := range []string{"", "%z", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", "T%H:%M:%S"} {
		for _, day := range days {
			layout, err := ParseLayout(day + clock)
			if err != nil {
				panic(err) // the layouts are constants
			}
			all = append(all, commonLayout{day + clock, layout})
		}
	}
	return all
})

// suggestLayout names the layouts that have the text's shape. It ignores the calendar, so that a column's failures share one cause.
func suggestLayout(text []byte, err error) error {
	if !errors.Is(err, errNeedsFormat) && !errors.Is(err, errLayout) {
		return err
	}
	var fitting []string
	for _, common := range commonLayouts() {
		if s := (scanner{rest: text}); s.follow(common.layout) {
			fitting = append(fitting, strconv.Quote(common.text))
		}
	}
	switch choice := strings.Join(fitting, " or "); {
	case choice == "":
		return err
	case errors.Is(err, errLayout):
		return fmt.Errorf("%w: make that a list, and add %s", err, choice)
	default:
		return fmt.Errorf("is not a date in ISO order or with a month's name and a full year: set `format` to %s", choice)
	}
}
