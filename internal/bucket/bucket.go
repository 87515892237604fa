// Package bucket reads and writes objects in S3, in Google Cloud Storage and in stores that speak S3.
package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// partSize is the memory that an upload takes. An object has at most 10,000 parts.
const partSize = 16 << 20

// Bucket is the objects under one prefix. It is safe for concurrent use, and retries failed requests.
// Its errors match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission. A missing bucket is not ErrNotExist.
type Bucket struct {
	core         *minio.Core
	name, prefix string
	google       *google
}

// Object describes an object, or in a shallow listing a folder, whose Key ends in a slash.
type Object struct {
	// Key is relative to the Bucket's prefix.
	Key      string
	Size     int64
	ETag     string
	Modified time.Time
}

// List yields the objects whose keys start with prefix, and stops at the first error.
// Unless deep, what lies past a further slash is yielded once, as a folder.
func (b *Bucket) List(ctx context.Context, prefix string, deep bool) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		options := minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: deep, FetchOwner: new(false)}
		for info := range b.core.ListObjectsIter(ctx, b.name, options) {
			if !yield(b.object(info), explain(info.Err)) || info.Err != nil {
				return
			}
		}
		// The client ends a cancelled listing as if it were complete.
		if err := ctx.Err(); err != nil {
			yield(Object{}, err)
		}
	}
}

// Stat describes one object.
func (b *Bucket) Stat(ctx context.Context, key string) (Object, error) {
	info, err := b.core.StatObject(ctx, b.name, b.prefix+key, minio.StatObjectOptions{})
	return b.object(info), explain(err)
}

// Get reads length bytes from offset, or to the end if length is negative. A cut body is an error from Read.
func (b *Bucket) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	// Otherwise Google unpacks an object that is stored with Content-Encoding: gzip.
	options.Set("Accept-Encoding", "gzip")
	switch {
	case length == 0:
		return http.NoBody, nil
	case length > 0:
		options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	case offset > 0:
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	body, _, _, err := b.core.GetObject(ctx, b.name, b.prefix+key, options)
	return body, explain(err)
}

// Put streams body to an object, in parts if it is large. The object appears whole or not at all.
func (b *Bucket) Put(ctx context.Context, key string, body io.Reader) error {
	var head bytes.Buffer
	body = uncut{body}
	size, err := head.ReadFrom(io.LimitReader(body, partSize))
	if err != nil {
		return err
	}
	// The client retries only what it can rewind.
	content := io.Reader(bytes.NewReader(head.Bytes()))
	if size == partSize {
		content, size = io.MultiReader(content, body), -1
	}
	_, err = b.core.Client.PutObject(ctx, b.name, b.prefix+key, content, size, b.putOptions())
	return explain(err)
}

// PutIfAbsent creates an object of up to 5 GiB, or returns fs.ErrExist. Of several writers, one succeeds.
// A request that is retried after its answer was lost can meet its own object: compare the content if that matters.
func (b *Bucket) PutIfAbsent(ctx context.Context, key string, content *io.SectionReader) error {
	if b.google != nil {
		return b.google.create(ctx, b.name+"/"+b.prefix+key, content)
	}
	options := b.putOptions()
	options.DisableMultipart = true
	options.SetMatchETagExcept("*")
	_, err := b.core.Client.PutObject(ctx, b.name, b.prefix+key, content, content.Size(), options)
	return explain(err)
}

// Delete removes an object, if it exists.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	err := explain(b.core.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{}))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (b *Bucket) putOptions() minio.PutObjectOptions {
	// Google takes an upload in one stream, whose MD5 cannot be known first.
	return minio.PutObjectOptions{PartSize: partSize, SendContentMd5: b.google == nil, DisableContentSha256: true}
}

func (b *Bucket) object(info minio.ObjectInfo) Object {
	return Object{Key: strings.TrimPrefix(info.Key, b.prefix), Size: info.Size, ETag: info.ETag, Modified: info.LastModified}
}

// uncut wraps io.ErrUnexpectedEOF, which the client would take for a short last part.
type uncut struct{ io.Reader }

func (u uncut) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("reading what to upload: %w", err)
	}
	return n, err
}

// Transient reports whether a request that failed may succeed if it is made again.
func Transient(err error) bool {
	for _, final := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, context.Canceled} {
		if errors.Is(err, final) {
			return false
		}
	}
	response := minio.ToErrorResponse(err)
	// A conflict is with another conditional write, which may yet fail.
	return response.StatusCode/100 != 4 || response.Code == "RequestTimeout" ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, response.StatusCode)
}

func explain(err error) error {
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case response.Code == minio.NoSuchBucket:
		response.Message = "there is no such bucket: check its name and the server, or make it"
		return response
	case response.StatusCode == http.StatusPreconditionFailed:
		return fs.ErrExist
	case response.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w (%s): check the access key, its secret and its rights", fs.ErrPermission, response.Code)
	}
	return err
}
