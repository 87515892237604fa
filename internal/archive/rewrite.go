package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

const (
	packsFolder = "packs"
	// rewritesFolder holds an object's next content while its name changes hands, since a Store replaces nothing.
	rewritesFolder = "rewrites/"
	// skippableFrame starts a zstd frame that holds no data.
	skippableFrame = 0x184D2A50
	frameHeadBytes = 8
)

// open is Store.Open for an object that may be in the middle of a rewrite.
func (a *Archive) open(ctx context.Context, name string, offset, length int64) (body io.ReadCloser, err error) {
	// The rewrite may end between the first two tries.
	for _, place := range []string{name, rewritesFolder + name, name} {
		if body, err = a.store.Open(ctx, place, offset, length); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return body, err
}

func (a *Archive) readWhole(ctx context.Context, name string) ([]byte, error) {
	body, err := a.open(ctx, name, 0, -1)
	if err != nil {
		return nil, fmt.Errorf("read the archive: %w", err)
	}
	defer body.Close()
	return io.ReadAll(body)
}

// rewrite gives an object other content. The caller keeps out other rewrites in its folder, and has finished earlier ones.
func (a *Archive) rewrite(ctx context.Context, name string, data []byte) error {
	if err := a.write(ctx, rewritesFolder+name, data); err != nil {
		return err
	}
	return a.finishRewrites(ctx, path.Dir(name))
}

func (a *Archive) finishRewrites(ctx context.Context, folder string) error {
	names, err := a.store.List(ctx, rewritesFolder+folder)
	for i := 0; i < len(names) && err == nil; i++ {
		err = a.finishRewrite(ctx, folder+"/"+names[i])
	}
	return err
}

func (a *Archive) finishRewrite(ctx context.Context, name string) error {
	data, err := a.readWhole(ctx, rewritesFolder+name)
	if err != nil {
		return err
	}
	if err := a.store.Remove(ctx, []string{name}); err != nil {
		return writeError(err)
	}
	if err := a.write(ctx, name, data); err != nil {
		return err
	}
	return writeError(a.store.Remove(ctx, []string{rewritesFolder + name}))
}

// blankInPack puts empty frames in the place of some documents', so that the others stay where their manifests say.
func (a *Archive) blankInPack(ctx context.Context, name string, blobs []Blob) error {
	was, err := a.readWhole(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	pack := bytes.Clone(was)
	for _, blob := range blobs {
		if blob.Offset < 0 || blob.Length < frameHeadBytes || blob.Offset+blob.Length > int64(len(pack)) {
			return damaged(blob, io.ErrUnexpectedEOF)
		}
		frame := pack[blob.Offset:][:blob.Length]
		clear(frame)
		binary.LittleEndian.PutUint32(frame, skippableFrame)
		binary.LittleEndian.PutUint32(frame[4:], uint32(len(frame)-frameHeadBytes))
	}
	if allBlank(pack) {
		return writeError(a.store.Remove(ctx, []string{name}))
	}
	if bytes.Equal(pack, was) {
		return nil
	}
	return a.rewrite(ctx, name, pack)
}

// RedactDecisions passes an entity's decisions to redact in order, and rewrites those that it reports changed.
// The caller holds the entity's lock.
func (a *Archive) RedactDecisions(ctx context.Context, entity string, redact func(*Decision) (changed bool)) error {
	s := decisions(entity)
	if err := a.finishRewrites(ctx, s.folder); err != nil {
		return err
	}
	count, err := a.count(ctx, s, 0)
	for number := 1; number <= count && err == nil; number++ {
		var decision *Decision
		if decision, err = a.Decision(ctx, entity, number); err == nil && redact(decision) {
			plain, _ := json.Marshal(decision) // It was decoded from JSON.
			err = a.rewrite(ctx, s.name(number), compress(nil, plain))
		}
	}
	return err
}
