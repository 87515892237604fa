package load

import (
	"cmp"
	"fmt"

	"github.com/millrace/millrace/internal/ledger"
	"github.com/millrace/millrace/internal/read"
)

// Duplicate says where a record lost to another with its key.
type Duplicate struct {
	RID    string `json:"rid"`
	Loser  string `json:"loser"`
	Winner string `json:"winner"`
}

// FirstDuplicates returns a few of those counted, in the order of their documents.
func (c *Changes) FirstDuplicates() (first []Duplicate, err error) {
	place := func(e ledger.Entry) string {
		doc := c.stage.step.Doc(e.Doc)
		document, readErr := c.stage.descriptions.Of(doc)
		err = cmp.Or(err, readErr)
		member := ""
		if e.Position >= read.MemberSpan {
			member = fmt.Sprint("member ", e.Position/read.MemberSpan+1)
		}
		return Place(document.Location, member, c.source.Feeds[doc.Feed].Plan.Reader.Unit(), e.Position%read.MemberSpan)
	}
	for _, rivals := range c.Rivals {
		first = append(first, Duplicate{rivals.Loser.ID.String(), place(rivals.Loser), place(rivals.Winner)})
	}
	return first, err
}
