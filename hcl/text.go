package hcl

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// Text returns the UTF-8 text of a file as editors and shells save it: with or
// without a byte order mark, in UTF-8, UTF-16 or UTF-32. Lines that all end in
// a lone CR get LF instead. CRLF is left alone, since Nomad keeps it in heredocs,
// and so are stray bytes, which a comment may hold.
func Text(name string, data []byte) ([]byte, spec.Diagnostics) {
	if width, order := wideEncoding(data); width > 1 {
		var ok bool
		if data, ok = fromWide(data, width, order); !ok {
			return nil, fileError(name, ruleParse, problem.Encoding, "Invalid character encoding",
				"The file starts as UTF-16 or UTF-32 but is cut short or damaged. Save it again as UTF-8.")
		}
	}
	data = bytes.TrimLeft(data, byteOrderMark)
	const sniffed = 16
	if bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0 {
		return nil, fileError(name, ruleParse, problem.Encoding, "Not a text file", "The file holds binary data. If it is compressed or an archive, unpack it first.")
	}
	data = bytes.TrimSuffix(data, []byte(dosEndMark))
	if endsLinesInCR(data) {
		data = bytes.ReplaceAll(data, []byte{'\r'}, []byte{'\n'})
	}
	return data, nil
}

// Apply makes edits, which are in order and apart, to a file as it was saved. Its
// encoding and every other byte stay as they are.
func Apply(data []byte, edits []Edit) []byte {
	width, order := wideEncoding(data)
	if width > 1 {
		data, _ = fromWide(data, width, order) // a file that has edits decodes
	}
	text := bytes.TrimLeft(data, byteOrderMark)
	result, copied, lineEnd := bytes.Clone(data[:len(data)-len(text)]), 0, "\n"
	if endsLinesInCR(text) {
		lineEnd = "\r"
	}
	for _, e := range edits {
		result = append(append(result, text[copied:e.Start]...), strings.ReplaceAll(e.New, "\n", lineEnd)...)
		copied = e.End
	}
	if result = append(result, text[copied:]...); width > 1 {
		return toWide(result, width, order.(binary.AppendByteOrder))
	}
	return result
}

func endsLinesInCR(text []byte) bool {
	return bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0
}

func toWide(text []byte, width int, order binary.AppendByteOrder) (data []byte) {
	for _, r := range string(text) {
		if width == 4 {
			data = order.AppendUint32(data, uint32(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			data = order.AppendUint16(data, unit)
		}
	}
	return data
}

const (
	byteOrderMark = "\ufeff"
	dosEndMark    = "\x1a"
)

// wideEncoding recognises UTF-16 and UTF-32 by a first character that is a byte
// order mark or ASCII.
func wideEncoding(data []byte) (width int, order binary.ByteOrder) {
	for _, width := range [...]int{4, 2} {
		for _, order := range [...]binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			if len(data) >= width {
				if first := unit(data, width, order); first == 0xfeff || 0 < first && first < utf8.RuneSelf {
					return width, order
				}
			}
		}
	}
	return 1, nil
}

func unit(data []byte, width int, order binary.ByteOrder) rune {
	if width == 2 {
		return rune(order.Uint16(data))
	}
	return rune(order.Uint32(data))
}

func fromWide(data []byte, width int, order binary.ByteOrder) ([]byte, bool) {
	text := make([]byte, 0, len(data)/width)
	for ; len(data) >= width; data = data[width:] {
		r := unit(data, width, order)
		if width == 2 && utf16.IsSurrogate(r) && len(data) >= 2*width {
			data = data[width:]
			if r = utf16.DecodeRune(r, unit(data, width, order)); r == utf8.RuneError {
				return nil, false
			}
		}
		if !utf8.ValidRune(r) {
			return nil, false
		}
		text = utf8.AppendRune(text, r)
	}
	return text, len(data) == 0
}
