package events

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/millrace/millrace/internal/delivery"
	"github.com/millrace/millrace/internal/fetch"
)

// documentBytes is the size at which a document takes no more parcels.
const documentBytes = 16 << 20

// Fetch joins each writer's consecutive parcels into documents. A document is named after its first parcel, and its ETag
// is the number of its last. The first is removed last, so whatever a kill leaves of them is known to be archived.
func (*Options) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	parcels, err := env.Inbox.Parcels(ctx)
	if err != nil {
		return fetch.Outcome{}, err
	}
	d := &drain{inbox: env.Inbox, session: session}
	for len(parcels) > 0 {
		taken, err := d.take(ctx, parcels)
		if err != nil {
			return fetch.Outcome{}, err
		}
		parcels = parcels[taken:]
	}
	if env.OnceArchived != nil {
		env.OnceArchived(d.clear)
	}
	return fetch.Outcome{}, nil
}

type drain struct {
	inbox   fetch.Inbox
	session fetch.Session
	text    bytes.Buffer
	// firsts has the parcels that documents are named after, and others the rest that are in documents.
	firsts, others []fetch.Parcel
}

func locationOf(first fetch.Parcel) string {
	return fmt.Sprintf("events/%s-%010d%s", first.Writer, first.Number, delivery.Extension)
}

// take reports one location, and returns how many of the parcels it covers.
func (d *drain) take(ctx context.Context, parcels []fetch.Parcel) (taken int, err error) {
	first := parcels[0]
	location := locationOf(first)
	if archived, ok := d.session.Previous(location); ok {
		last, _ := strconv.ParseInt(archived.ETag, 10, 64) // Without it, the others would be archived again.
		for taken = 1; taken < len(parcels) && parcels[taken].Writer == first.Writer && parcels[taken].Number <= last; {
			taken++
		}
		d.session.Unchanged(location)
	} else if taken, err = d.read(ctx, parcels); taken == 0 {
		d.session.Fail(fetch.Failure{Location: location, Error: err.Error()})
		return 1, ctx.Err()
	} else if err := d.session.Save(ctx, fetch.Found{Location: location, ETag: fmt.Sprint(parcels[taken-1].Number)}, &d.text); err != nil {
		return 0, err
	}
	d.firsts, d.others = append(d.firsts, first), append(d.others, parcels[1:taken]...)
	return taken, nil
}

// read stops at a gap, where a listing may have missed a parcel, and before one that is archived or cannot be read.
func (d *drain) read(ctx context.Context, parcels []fetch.Parcel) (taken int, err error) {
	var waiting int64
	for _, parcel := range parcels {
		waiting += parcel.Size
	}
	// Growing by doubling would take twice the memory. The last parcel runs over documentBytes.
	d.text.Reset()
	d.text.Grow(int(min(waiting, documentBytes+documentBytes/8)) + bytes.MinRead)
	for i, parcel := range parcels {
		if parcel.Writer != parcels[0].Writer || parcel.Number != parcels[0].Number+int64(i) || d.text.Len() >= documentBytes {
			return i, nil
		}
		if _, archived := d.session.Previous(locationOf(parcel)); archived {
			return i, nil
		}
		size := d.text.Len()
		if err := d.inbox.Copy(ctx, &d.text, parcel); err != nil {
			d.text.Truncate(size)
			return i, err
		}
	}
	return len(parcels), nil
}

func (d *drain) clear(ctx context.Context) error {
	if err := d.inbox.Remove(ctx, d.others); err != nil {
		return err
	}
	return d.inbox.Remove(ctx, d.firsts)
}
