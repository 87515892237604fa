package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/millrace/millrace/internal/bucket"
)

// objects shows a bucket as folders. An object appears whole, so none needs to settle.
type objects struct {
	ctx    context.Context
	bucket *bucket.Bucket
}

func openBucket(ctx context.Context, at origin, endpoint string) (store, error) {
	opened, err := bucket.Open(at.locate(""), bucket.Settings{Endpoint: endpoint, AccessKey: at.user, Secret: at.password})
	return objects{ctx, opened}, err
}

func keyOf(name string) string { return strings.TrimPrefix(name, "/") }

func prefixOf(name string) string { return keyOf(strings.TrimSuffix(name, "/") + "/") }

func objectEntry(object bucket.Object) entry {
	if strings.HasSuffix(object.Key, "/") {
		return entry{name: path.Base(object.Key), kind: fs.ModeDir}
	}
	return entry{name: path.Base(object.Key), size: object.Size, version: fmt.Sprintf("%x-%s", object.Size, object.ETag), weak: object.ETag == ""}
}

func (o objects) Stat(name string) (entry, error) {
	folder := entry{name: path.Base(name), kind: fs.ModeDir}
	if keyOf(name) == "" {
		return folder, nil
	}
	if !strings.HasSuffix(name, "/") {
		if object, err := o.bucket.Stat(o.ctx, keyOf(name)); !errors.Is(err, fs.ErrNotExist) {
			return objectEntry(object), err
		}
	}
	for _, err := range o.bucket.List(o.ctx, prefixOf(name), false) {
		return folder, err
	}
	return entry{}, fs.ErrNotExist
}

func (o objects) ReadDir(name string) (entries []entry, _ error) {
	prefix := prefixOf(name)
	for object, err := range o.bucket.List(o.ctx, prefix, false) {
		if err != nil {
			return nil, err
		}
		// Consoles mark a folder with an empty object of its name.
		if strings.Trim(strings.TrimPrefix(object.Key, prefix), "/") != "" {
			entries = append(entries, objectEntry(object))
		}
	}
	return entries, nil
}

func (o objects) Open(name string, offset int64) (io.ReadCloser, error) {
	return o.bucket.Get(o.ctx, keyOf(name), offset, -1)
}
