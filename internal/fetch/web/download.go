package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/fetch/httpclient"
)

const (
	// vettedBytes is how much of a download is enough to tell a web page.
	vettedBytes = 1024
	// maxDoubts is how often a download that the format refuses is asked for again.
	maxDoubts = 3
	// maxUnreadable downloads that stay so suggest that the fault is the mapping's, and end the asking.
	maxUnreadable = 8
	// maxErrorPageSize is above any error page, so a larger document need not be tried on the format.
	maxErrorPageSize = 4 << 20
)

var starts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// download fetches a page that leads nowhere, and does not parse it.
func (v *visit) download(ctx context.Context) error {
	if v.archived && v.needsNoRequest() {
		_, landing := cutLanding(v.previous.Modified)
		if _, fresh := v.arrive(landing); fresh {
			v.keep(v.previous.Checked)
			return nil
		}
	}
	return v.get(ctx, true, func(response *httpclient.Response) error {
		if owner, fresh := v.arrive(v.landingOf(response)); !fresh {
			return v.dropDuplicate(response, owner)
		}
		if response.NotModified {
			v.confirm(ctx)
			return nil
		}
		return v.store(ctx, response)
	})
}

func (v *visit) needsNoRequest() bool {
	// Another row may have moved under a postback link.
	if v.post != nil && v.previous.ETag != v.stamp {
		return false
	}
	return v.resumed(v.location) || !v.volatile && v.options.Refetch.spares(v.previous.Checked)
}

// dropDuplicate leaves unreported a link that redirects to a document which the run already has.
// Sites also redirect to an error page or to their list, and that must not make a document count as gone.
func (v *visit) dropDuplicate(response *httpclient.Response, owner int) error {
	if !v.stages[owner].read || owner != v.step.index {
		return httpclient.Transient(errors.New("the link redirects to a list page, not to a document"))
	}
	if response.NotModified {
		return nil
	}
	start, err := readUpTo(response.Body, maxErrorPageSize)
	if err != nil {
		return err
	}
	if err := v.doubt(start, response.Charset()); err != nil {
		return httpclient.Transient(fmt.Errorf("the link redirects to what seems an error page: %w", err))
	}
	return nil
}

// doubt says why a document, given by its start, may be an error page.
func (v *visit) doubt(start []byte, charset string) error {
	if v.env.Count == nil || len(start) > maxErrorPageSize {
		return nil
	}
	count, err := v.env.Count(start, charset)
	if err == nil && count == 0 {
		return errors.New("it holds no record")
	}
	return err
}

// confirm keeps a document that the server says has not changed.
func (v *visit) confirm(ctx context.Context) {
	checked := v.previous.Checked
	switch {
	case v.options.Refetch.always():
	case checked != 0:
		checked = time.Now().Unix()
	default:
		if start, err := v.reopen(ctx, maxErrorPageSize); err == nil {
			checked = v.vouch(start, v.previous.Charset)
		}
	}
	v.keep(checked)
}

// vouch returns a Found.Checked, which is 0 for a document that must be asked for again.
func (v *visit) vouch(start []byte, charset string) int64 {
	if v.doubt(start, charset) != nil {
		return 0
	}
	return time.Now().Unix()
}

// askAgain says why a document is worth another request. One that stays unreadable is archived, and fails when it is read.
func (v *visit) askAgain(content []byte, charset string) error {
	if v.env.Count == nil || v.env.Preview || !v.trials.wants(content) {
		return nil
	}
	_, err := v.env.Count(content, charset)
	if v.options.Rate.Unlimited() {
		v.trials.note(content, err == nil)
	}
	if err == nil {
		return nil
	}
	if v.doubts++; v.doubts > maxDoubts {
		v.trials.unreadable.Add(1)
		return nil
	}
	return err
}

func (v *visit) store(ctx context.Context, response *httpclient.Response) error {
	buffer := starts.Get().(*bytes.Buffer)
	defer starts.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(response.Body, maxErrorPageSize+1)); err != nil {
		return err
	}
	start, found := buffer.Bytes(), v.describe(response)
	if v.env.Vet != nil {
		if err := v.env.Vet(start[:min(len(start), vettedBytes)]); err != nil {
			return httpclient.Transient(err)
		}
	}
	if err := v.askAgain(start, found.Charset); err != nil {
		return httpclient.Transient(err)
	}
	if !v.options.Refetch.always() && !v.volatile {
		found.Checked = v.vouch(start, found.Charset)
	}
	return httpclient.Sent(ctx).Document(ctx, io.MultiReader(buffer, response.Body), func(body io.Reader) error {
		return v.save(ctx, found, body)
	})
}
