package archive

import (
	"cmp"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

const (
	compressedSuffix = ".zst"
	// Large documents are S2 streams, which take a third of zstd's time to write and to read. Every run pays for both.
	streamSuffix = ".s2"
	// blockBytes is the size from which a document is large, and the size of its stream's blocks.
	blockBytes = 1 << 20
)

// The constructors fail only on wrong options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blockBytes), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return d
	})
	parcelReaders = sync.Pool{New: func() any { return s2.NewReader(nil, s2.ReaderMaxBlockSize(blockBytes)) }}
	blocks        = sync.Pool{New: func() any { return &block{plain: make([]byte, blockBytes)} }}
)

func compress(to, data []byte) []byte { return encoder().EncodeAll(data, to) }

type block struct{ plain, packed []byte }

// writeStream compresses on every core. ReadFrom spares the two copies that Write makes of each block.
func writeStream(to io.Writer, plain io.Reader) error {
	stream := s2.NewWriter(to, s2.WriterBlockSize(blockBytes), s2.WriterConcurrency(2*runtime.GOMAXPROCS(0)))
	_, err := stream.ReadFrom(plain)
	return cmp.Or(err, stream.Close())
}
