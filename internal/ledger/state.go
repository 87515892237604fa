package ledger

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/scratch"
)

// Layout names the layout of the ledger's files. Changing it makes them all be derived again.
const Layout = "5"

const (
	docsPerPage = 4096
	// spareDocs lets a step add some without copying them all.
	spareDocs = 256
)

// Doc is a version of a document that has been read.
type Doc struct {
	// Described is where Descriptions has the rest.
	Described scratch.Piece
	// Succession is a hash of the feed and the document's key.
	Succession xxh3.Uint128
	Feed       int
	// AsOf is the document's own date if it is Dated, else the time of its fetch. It orders bytewise.
	AsOf string
	// Place is the number of the first in the succession of versions that the document belongs to.
	Place uint32
	Dated bool
	// Current means that this is the place's latest version and, in a snapshot, that the place is still listed.
	Current    bool
	Increments bool
	// Salvaged means that, beside its damaged members, others were read.
	Salvaged bool
	// Damage holds the failure IDs of the members that could not be read.
	Damage []string
	// Received is the number of distinct records, counted only if the publisher Claimed a total.
	Received, Claimed int64
}

// Short reports whether the publisher's total differs from what came.
func (d *Doc) Short() bool { return d.Claimed != 0 && d.Received != d.Claimed }

// FeedState is what is remembered of a feed between steps.
type FeedState struct {
	Fetched  bool
	Paged    bool
	Failures []fetch.Failure
	// AsOf is when a snapshot last changed.
	AsOf string
	// SweepAsOf is the date of the last snapshot that may remove other feeds' records.
	// A paged snapshot's date waits in NextSweepAsOf for a second complete snapshot.
	SweepAsOf, NextSweepAsOf string
	// FieldsSeen is every field that the documents have had, and FieldsLast the latest whole list. Both are sorted.
	FieldsSeen, FieldsLast []string
	// FieldsUsed is the fields that columns read and that most batches last had, sorted.
	FieldsUsed []string
}

// Head is the part of a State that is kept in memory.
type Head struct {
	// Docs are numbered from Shelved. Those before them are in the file named Shelf.
	Docs     []Doc
	Shelved  uint32
	Shelf    string
	Feeds    []FeedState
	Accepted FailureSet
	// Incomplete says why the source may not have been seen whole.
	Incomplete []string
	// Tiers has the oldest first.
	Tiers []Tier
	// Described is where the file has the Docs' descriptions.
	Described scratch.Piece
	// Live counts the records of each table that the source fills. Others may come and go without changing a State.
	Live []int64
}

// State is a source's entries after some steps, sorted by ID. The zero State is a source that has had none.
type State struct {
	Head
	dir string
	// file is the last tier's, and size how much of it is written.
	file      *os.File
	size      atomic.Int64
	shelf     *os.File
	shelfGrew bool
}

// OpenState opens a saved State.
func OpenState(path string) (*State, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &State{file: file, dir: filepath.Dir(path)}
	if err := s.readHead(); err != nil {
		_ = file.Close()
		return nil, err
	}
	own := s.own()
	own.Name, own.file = filepath.Base(path), file
	for i := 0; err == nil && i < len(s.Tiers)-1; i++ {
		s.Tiers[i].file, err = os.Open(filepath.Join(s.dir, s.Tiers[i].Name))
	}
	if err == nil && s.Shelf != "" {
		s.shelf, err = os.OpenFile(filepath.Join(s.dir, s.Shelf), os.O_RDWR, 0)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *State) own() *Tier { return &s.Tiers[len(s.Tiers)-1] }

// Files names all that the State needs in its folder.
func (s *State) Files() (names []string) {
	for i := range s.Tiers {
		names = append(names, s.Tiers[i].Name)
	}
	if s.Shelf != "" {
		names = append(names, s.Shelf)
	}
	return names
}

// Records counts a saved State's live records, and reads neither its entries nor its Docs.
func Records(path string) (records int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var head Head
	_, err = decodeHead(file, &head)
	for _, live := range head.Live {
		records += live
	}
	return records, err
}

// decodeHead stops before the Docs. The file is the buckets and descriptions in any order, the Head, and the Head's offset.
func decodeHead(file *os.File, head *Head) (*gob.Decoder, error) {
	end, err := file.Seek(-8, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	var start int64
	if err := binary.Read(file, binary.LittleEndian, &start); err != nil {
		return nil, err
	}
	in := gob.NewDecoder(io.NewSectionReader(file, start, end-start))
	return in, in.Decode(head)
}

func (s *State) readHead() error {
	in, err := decodeHead(s.file, &s.Head)
	if err != nil {
		return err
	}
	var count int
	if err := in.Decode(&count); err != nil {
		return err
	}
	if len(s.Tiers) == 0 {
		return io.ErrUnexpectedEOF
	}
	s.Docs = make([]Doc, 0, count+spareDocs)
	for len(s.Docs) < count {
		var page []Doc
		if err := in.Decode(&page); err != nil {
			return err
		}
		for i := 1; i < len(page); i++ {
			// Documents of one fetch share their time's memory.
			if page[i].AsOf == page[i-1].AsOf {
				page[i].AsOf = page[i-1].AsOf
			}
		}
		s.Docs = append(s.Docs, page...)
	}
	return nil
}

// writeHead gives the Docs in pages, because gob holds a whole value in memory.
func (s *State) writeHead(to io.Writer) error {
	out, head := gob.NewEncoder(to), s.Head
	head.Docs = nil
	err := errors.Join(out.Encode(&head), out.Encode(len(s.Docs)))
	for page := range slices.Chunk(s.Docs, docsPerPage) {
		err = cmp.Or(err, out.Encode(page))
	}
	return err
}

func (s *State) create(dir string) (err error) {
	if s.file, err = os.CreateTemp(dir, "tier-"); err == nil {
		s.dir, s.Tiers = dir, []Tier{{Name: filepath.Base(s.file.Name()), file: s.file, unsaved: true}}
	}
	return err
}

// Save makes the State durable at path, which is in the folder that it was decided in.
func (s *State) Save(path string) error {
	if s.file == nil || !s.own().unsaved {
		return nil
	}
	out := bufio.NewWriter(io.NewOffsetWriter(s.file, s.size.Load()))
	err := errors.Join(s.writeHead(out), binary.Write(out, binary.LittleEndian, s.size.Load()), out.Flush())
	for i := range s.Tiers {
		if s.Tiers[i].unsaved {
			err = errors.Join(err, s.Tiers[i].file.Sync())
		}
	}
	if s.shelfGrew {
		err = errors.Join(err, s.shelf.Sync())
	}
	if err != nil {
		return err
	}
	if err := os.Rename(s.file.Name(), path); err != nil {
		return err
	}
	s.own().Name, s.shelfGrew = filepath.Base(path), false
	for i := range s.Tiers {
		s.Tiers[i].unsaved = false
	}
	return nil
}

// Close discards what was not saved.
func (s *State) Close() {
	for i := range s.Tiers {
		s.Tiers[i].close(s.dir)
	}
	if s.shelf != nil {
		_ = s.shelf.Close()
	}
}

func readEntries(file *os.File, piece scratch.Piece, to []Entry) ([]Entry, error) {
	count := int(piece.Length / entryBytes)
	to = slices.Grow(to[:0], count)[:count]
	if count == 0 {
		return to, nil
	}
	_, err := file.ReadAt(bytesOf(to), piece.Offset)
	return to, err
}

func (s *State) write(bucket int, entries []Entry) error {
	data := bytesOf(entries)
	length := int64(len(data))
	piece := scratch.Piece{Offset: s.size.Add(length) - length, Length: length}
	if s.own().Buckets[bucket] = piece; length == 0 {
		return nil
	}
	_, err := s.file.WriteAt(data, piece.Offset)
	return err
}
