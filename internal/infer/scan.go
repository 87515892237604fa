package infer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/read"
)

// maxHashes bounds the memory spent on finding unique columns. Past it none is suggested.
const maxHashes = 8 << 20

// scan reads every value of a document, as a run would, and gathers the evidence for each column's type.
type scan struct {
	doc       Document
	hints     Hints
	result    *Result
	calendars *calendars

	mu sync.Mutex
	// hashes holds the values of each root column that may yet be unique.
	hashes map[int][]uint64
	// commas counts the batches whose first record is delimited by commas, less the others.
	commas int
	// trouble is the earliest record or member that could not be read, and misread the earliest in the wrong encoding.
	trouble, misread example
}

func (t *Table) shape() *format.Shape {
	shape := &format.Shape{Each: t.Each}
	for _, column := range t.Columns {
		shape.Selectors = append(shape.Selectors, format.Selector{Text: config.Text{Value: column.From}, Column: column.Name})
	}
	for _, child := range t.Children {
		shape.Children = append(shape.Children, child.shape())
	}
	return shape
}

func (s *scan) run(ctx context.Context) error {
	root := s.result.Root
	options, err := s.result.Options()
	if err != nil {
		return err
	}
	reader, err := options.Format().Compile([]*format.Shape{root.shape()})
	if err != nil {
		return err
	}
	s.hashes = map[int][]uint64{}
	for i := range root.Columns {
		if len(s.result.Key) == 0 {
			s.hashes[i] = nil
		}
	}
	whole := true
	err = read.NewPool(s.doc.TempDir).Read(ctx, &read.Document{
		Name: s.doc.Name, Charset: s.doc.Charset, Open: s.doc.Open, Reader: reader, Members: s.result.Members,
		Markup: s.result.Format == "xml" || s.result.Format == "html",
		Batch:  s.batch,
		Damaged: func(member *read.Member, err error, _ []byte) {
			s.fail(int64(member.Index)*read.MemberSpan, path.Join(s.doc.Name, member.Path), err)
			if member.Path == "" {
				whole = false
			}
		},
	})
	switch {
	case err != nil:
		return err
	case s.misread.text != "" && !s.result.has("encoding"):
		return errors.New(s.misread.text)
	case !whole, root.Rows == 0 && s.trouble.text != "":
		return errors.New(s.trouble.text)
	case len(root.Columns)+len(root.Children) == 0:
		return fmt.Errorf("%s: there are no records in it", s.doc.Name)
	}
	for i, hashes := range s.hashes {
		root.Columns[i].Unique = root.Rows > 1 && int64(len(hashes)) == root.Rows && allDistinct(hashes)
	}
	return nil
}

func (s *scan) fail(at int64, place string, err error) {
	err = advise(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	failure := example{text: place + ": " + err.Error(), at: at}
	if s.trouble.merge(failure); errors.Is(err, errEncoding) {
		s.misread.merge(failure)
	}
}

// tally is one batch's evidence about a table.
type tally struct {
	table    *Table
	rows     int64
	columns  []evidence
	children []*tally
	hashes   [][]uint64
	// values and nodes are working memory.
	values []format.Value
	nodes  []format.Node
}

func newTally(table *Table) *tally {
	t := &tally{table: table, columns: make([]evidence, len(table.Columns)), hashes: make([][]uint64, len(table.Columns))}
	for _, child := range table.Children {
		t.children = append(t.children, newTally(child))
	}
	return t
}

func (s *scan) batch(member *read.Member, batch format.Batch) error {
	root, commas := newTally(s.result.Root), 0
	s.mu.Lock()
	for i := range s.hashes {
		root.hashes[i] = []uint64{}
	}
	s.mu.Unlock()
	err := batch.Each(func(record *format.Record) {
		node, err := record.Parse()
		if errors.Is(err, format.ErrNotRecord) {
			return
		} else if err != nil {
			s.fail(member.Position(record), path.Join(s.doc.Name, member.Path), err)
			return
		}
		if root.rows == 0 {
			count := func(delimiter string) int { return bytes.Count(record.Raw, []byte(delimiter)) }
			commas = -1
			if count(",") > 0 && count(";")+count("\t")+count("|") < len(root.columns)-1 {
				commas = 1
			}
		}
		s.row(root, node, member.Position(record))
	})
	for i, hashes := range root.hashes {
		if int64(len(hashes)) != root.rows || !allDistinct(hashes) {
			root.hashes[i] = nil
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commas += commas
	root.addUp()
	s.keepHashes(root)
	return err
}

func (s *scan) keepHashes(root *tally) {
	for i, hashes := range s.hashes {
		if s.hashes[i] = append(hashes, root.hashes[i]...); root.hashes[i] == nil {
			delete(s.hashes, i)
		}
	}
	if int64(len(s.hashes))*root.table.Rows > maxHashes {
		clear(s.hashes)
	}
}

func (s *scan) row(t *tally, node format.Node, at int64) {
	t.rows++
	for i := range t.columns {
		t.values = node.Values(i, t.values[:0])
		present := 0
		for _, value := range t.values {
			text := convert.Normalize(value.Text)
			if len(text) == 0 || slices.ContainsFunc(s.hints.Nulls, func(null string) bool { return null == string(text) }) {
				continue
			}
			t.columns[i].add(text, value.Kind, at, s.calendars)
			if present++; t.hashes[i] != nil {
				t.hashes[i] = append(t.hashes[i], xxh3.Hash(text))
			}
		}
		t.columns[i].several = t.columns[i].several || present > 1
	}
	for i, child := range t.children {
		child.nodes = node.Children(i, child.nodes[:0])
		for _, item := range child.nodes {
			s.row(child, item, at)
		}
	}
}

func (t *tally) addUp() {
	t.table.Rows += t.rows
	for i, column := range t.table.Columns {
		column.seen.merge(&t.columns[i])
	}
	for _, child := range t.children {
		child.addUp()
	}
}

func allDistinct(hashes []uint64) bool {
	slices.Sort(hashes)
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			return false
		}
	}
	return true
}

// decimalMark finds the document's decimal separator, or "" if nothing shows it.
func (s *scan) decimalMark() (mark string, disputed bool) {
	points, commas := 0, 0
	for _, table := range s.result.Root.All() {
		for _, column := range table.Columns {
			switch point, comma := &column.seen.point, &column.seen.comma; {
			case point.code.text != "" || comma.code.text != "":
			case point.all() && (!comma.all() || column.seen.separated.text != "" && (point.currency == '$' || point.currency == '£')):
				points++
			case comma.all() && !point.all():
				commas++
			}
		}
	}
	switch {
	case s.hints.Decimal != "":
		return s.hints.Decimal, false
	case commas > points:
		mark = ","
	case points > 0, s.result.Format == "csv" && s.commas > 0:
		// Where a comma starts the decimals, programs delimit with something else.
		mark = "."
	}
	return mark, points > 0 && commas > 0
}

func (s *scan) chooseTypes() {
	mark, disputed := s.decimalMark()
	if s.result.DecimalComma = mark == ","; s.result.DecimalComma {
		s.result.Notes = append(s.result.Notes, "A comma starts the decimals.")
	}
	for _, table := range s.result.Root.All() {
		for _, column := range table.Columns {
			column.choose(conventions{
				calendars: s.calendars, dates: s.hints.Dates, mark: cmp.Or(mark, "."), markKnown: mark != "" && !disputed,
				key: table == s.result.Root && slices.Contains(s.result.Key, column.Name), xml: s.result.Format == "xml",
			})
		}
	}
}
