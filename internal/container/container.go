// Package container opens archives and compressed streams, and yields the files inside.
package container

import "io"

// Member is a file to read: the document itself, or one found inside it.
type Member struct {
	// Name is the path inside the document, such as "inner.zip/a.xml". It is empty
	// for a document that is no archive, compressed or not.
	Name string
	// Index counts members from 0, in an order that depends only on the document and the pattern.
	Index int
	// Body reports a cut stream or a wrong checksum as an error in place of io.EOF.
	Body io.Reader
	// Err is set instead of Body when the member, or the container around it, cannot be opened.
	Err error
}

// Options steer a Walk.
type Options struct {
	// Plain means that the document is no container, whatever its bytes look like.
	Plain bool
	// Parts opens workbooks and their kin as the zips that they are.
	Parts bool
	// Members is a glob on members' names. Empty takes them all.
	Members string
	// Span picks among the members by their Index.
	Span Span
	// TempDir holds the archives that need random access.
	TempDir string
	// Spawn runs a task, now or on another goroutine. Nil runs it now.
	Spawn func(task func())
}
