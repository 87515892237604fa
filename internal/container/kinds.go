package container

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
)

// HeadSize is how much of a file is seen before its kind is decided.
const HeadSize = 512

// kind is a sort of container.
type kind struct {
	recognise func(head []byte) bool
	// extension decides only for a member whose bytes cannot be seen.
	extension string
	// open passes each file inside to walker.enter. It takes over the container's release.
	open func(w *walker, container file)
}

// kinds is the one list of containers.
func kinds() []kind {
	return []kind{
		{recognise: isZip, extension: ".zip", open: (*walker).openZip},
		{recognise: startsWith("\x1f\x8b"), extension: ".gz", open: (*walker).openGzip},
		{recognise: isBzip2, extension: ".bz2", open: (*walker).openBzip2},
		{recognise: isZstd, extension: ".zst", open: (*walker).openZstd},
		{recognise: startsWith("\xfd7zXZ\x00"), extension: ".xz", open: (*walker).openXz},
		{recognise: isTar, extension: ".tar", open: (*walker).openTar},
		{recognise: startsWith("7z\xbc\xaf\x27\x1c"), extension: ".7z", open: unsupported("7z")},
		{recognise: startsWith("Rar!\x1a\x07"), extension: ".rar", open: unsupported("rar")},
	}
}

// Recognise reports whether a file that starts with head is a container.
func Recognise(head []byte) bool {
	return slices.ContainsFunc(kinds(), func(k kind) bool { return k.recognise(head) })
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func startsWith(mark string) func([]byte) bool {
	return func(head []byte) bool { return len(head) >= len(mark) && string(head[:len(mark)]) == mark }
}

// isBzip2 also wants the mark of a first block or of the end, since "BZh9" alone could be text.
func isBzip2(head []byte) bool {
	return len(head) >= 10 && string(head[:3]) == "BZh" && '1' <= head[3] && head[3] <= '9' &&
		(string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17\x72\x45\x38\x50\x90")
}

// isZstd allows a skippable frame first, as parallel compressors write.
func isZstd(head []byte) bool {
	return len(head) >= 4 && (string(head[:4]) == "\x28\xb5\x2f\xfd" || head[0]>>4 == 5 && string(head[1:4]) == "\x2a\x4d\x18")
}

func unsupported(name string) func(*walker, file) {
	return func(w *walker, f file) {
		w.unopened(f.name, fmt.Errorf("this is a %s archive, which is not supported; unpack it first, or repack it as a zip", name))
		f.release()
	}
}

func namedLikeContainer(name string) bool {
	return strings.EqualFold(path.Ext(name), ".tgz") || slices.ContainsFunc(kinds(), func(k kind) bool { return strings.EqualFold(path.Ext(name), k.extension) })
}
