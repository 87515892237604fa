package convert

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Normalize trims text, drops NUL and puts it in NFC. It never writes to text, and copies only if it must.
func Normalize(text []byte) []byte {
	if isPlainASCII(text) {
		if len(text) == 0 || text[0] > ' ' && text[len(text)-1] > ' ' {
			return text
		}
		return bytes.TrimSpace(text)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, nil)
	}
	return norm.NFC.Bytes(bytes.TrimFunc(text, unicode.IsSpace))
}

// isPlainASCII reports whether every byte is from 1 to 127.
func isPlainASCII(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	if len(text) < 8 {
		for _, c := range text {
			seen |= uint64(c | (c - 1))
		}
		return seen < utf8.RuneSelf
	}
	last := binary.LittleEndian.Uint64(text[len(text)-8:])
	for ; len(text) > 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word | (word - ones)
	}
	return (seen|last|(last-ones))&highBits == 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func countDigits(text []byte) int {
	for i, c := range text {
		if !isDigit(c) {
			return i
		}
	}
	return len(text)
}

func appendLower(to, text []byte) []byte {
	for _, c := range text {
		if isLetter(c) {
			c |= 0x20
		}
		to = append(to, c)
	}
	return to
}
