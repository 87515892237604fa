package listing

import (
	"encoding/gob"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/scratch"
)

// pageDocuments is how many documents are written at once.
const pageDocuments = 2048

// Documents holds the latest document under each key. Only a small index is in memory.
// Once it is filled, it is safe for concurrent use.
type Documents struct {
	file *scratch.File
	// fetch numbers the fetch under way, from 1.
	fetch uint32

	mu    sync.Mutex
	cards map[xxh3.Uint128]card
}

type card struct {
	offset int64
	length int32
	// resumedBy is the fetch that need not ask for the document again.
	resumedBy uint32
	listed    bool
}

// page is some packed documents, end to end.
type page struct {
	Keys    []uint64
	Lengths []int32
	Packed  []byte
}

func (p *page) add(key xxh3.Uint128, packed []byte) {
	p.Keys, p.Lengths, p.Packed = append(p.Keys, key.Hi, key.Lo), append(p.Lengths, int32(len(packed))), append(p.Packed, packed...)
}

func newDocuments(tempDir string) *Documents {
	return &Documents{file: scratch.New(tempDir), fetch: 1, cards: map[xxh3.Uint128]card{}}
}

func (c *Documents) put(documents []archive.Document, resumed bool) error {
	var some page
	var packed []byte
	for _, document := range documents {
		packed = document.AppendPacked(packed[:0])
		some.add(xxh3.HashString128(document.Key()), packed)
	}
	if resumed {
		return c.putPage(some, c.fetch)
	}
	return c.putPage(some, 0)
}

func (c *Documents) putPage(some page, resumedBy uint32) error {
	piece, err := c.file.Append(some.Packed)
	for i, length := range some.Lengths {
		c.cards[xxh3.Uint128{Hi: some.Keys[2*i], Lo: some.Keys[2*i+1]}] = card{offset: piece.Offset, length: length, resumedBy: resumedBy}
		piece.Offset += int64(length)
	}
	return err
}

func (c *Documents) endFetch(gone []string) {
	c.fetch++
	for _, key := range gone {
		delete(c.cards, xxh3.HashString128(key))
	}
}

func (c *Documents) card(key string) (card, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.cards[xxh3.HashString128(key)]
	return found, ok
}

// Resumed reports whether the interrupted fetch that this one continues has dealt with a key.
func (c *Documents) Resumed(key string) bool {
	found, _ := c.card(key)
	return found.resumedBy == c.fetch
}

// Get returns the latest document under a key.
func (c *Documents) Get(key string) (archive.Document, bool, error) {
	found, ok := c.card(key)
	if !ok {
		return archive.Document{}, false, nil
	}
	packed, err := c.read(found)
	if err != nil {
		return archive.Document{}, false, err
	}
	return archive.Unpack(packed), true, nil
}

func (c *Documents) read(found card) ([]byte, error) {
	packed := make([]byte, found.length)
	return packed, c.file.Read(scratch.Piece{Offset: found.offset, Length: int64(found.length)}, packed)
}

func (c *Documents) markResumed(hash xxh3.Uint128) {
	if found, ok := c.cards[hash]; ok {
		found.resumedBy = c.fetch
		c.cards[hash] = found
	}
}

// MarkListed notes that the source still has a key.
func (c *Documents) MarkListed(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hash := xxh3.HashString128(key)
	if found, ok := c.cards[hash]; ok {
		found.listed = true
		c.cards[hash] = found
	}
}

// Each visits, in no order, the documents that were marked as listed, or else the others.
func (c *Documents) Each(listed bool, visit func(archive.Document)) error {
	for _, found := range c.cards {
		if found.listed == listed {
			packed, err := c.read(found)
			if err != nil {
				return err
			}
			visit(archive.Unpack(packed))
		}
	}
	return nil
}

// encode writes pages, of which only the last is not full.
func (c *Documents) encode(out *gob.Encoder) error {
	var some page
	for key, found := range c.cards {
		packed, err := c.read(found)
		if err != nil {
			return err
		}
		if some.add(key, packed); len(some.Lengths) == pageDocuments {
			if err := out.Encode(some); err != nil {
				return err
			}
			some = page{}
		}
	}
	return out.Encode(some)
}

func (c *Documents) decode(in *gob.Decoder) error {
	for {
		var some page
		if err := in.Decode(&some); err != nil {
			return err
		}
		if err := c.putPage(some, 0); err != nil || len(some.Lengths) < pageDocuments {
			return err
		}
	}
}

func (c *Documents) close() {
	c.file.Close()
	c.cards = nil
}
