package events

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
)

// inbox keeps its parcels, as after a kill before their removal.
type inbox struct {
	fetch.Inbox
	count, cut int64
}

func (i *inbox) Parcels(context.Context) (parcels []fetch.Parcel, _ error) {
	for number := range i.count {
		parcels = append(parcels, fetch.Parcel{Writer: "w", Number: number + 1})
	}
	return parcels, nil
}

func (i *inbox) Copy(_ context.Context, to io.Writer, parcel fetch.Parcel) error {
	_, err := fmt.Fprintln(to, parcel.Number)
	if parcel.Number == i.cut {
		return errors.New("the parcel is cut")
	}
	return err
}

func TestConformance(t *testing.T) {
	fetchtest.ConformanceOfSingle(t, func(*testing.T) fetchtest.Single {
		sent := &inbox{count: 2}
		return fetchtest.Single{
			Fetcher: &Options{}, Env: fetch.Env{Inbox: sent}, Appends: true,
			Change: func() { sent.count++ },
			Spoil:  func() { sent.count, sent.cut = 3, 3 },
		}
	})
}

func TestALateParcelDoesNotArchiveTheNextOnesAgain(t *testing.T) {
	sent, first := &inbox{count: 4, cut: 2}, fetchtest.NewSession(t)
	first.Env.Inbox = sent
	first.Run(&Options{}, "")
	sent.cut = 0
	if got := first.Next().Run(&Options{}, "").Bodies(); !slices.Equal(got, []string{"2\n"}) {
		t.Errorf("after %q, archived %q", first.Bodies(), got)
	}
}
