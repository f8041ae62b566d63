package mirror

import (
	"bufio"
	"bytes"
	"compress/flate"
	"io"
	"maps"
	"slices"
)

// packer compresses node documents. Nodes are much alike, so with the first one
// as a dictionary each of the others takes a few hundred bytes.
//
// Its writes go to memory and cannot fail.
type packer struct {
	dictionary []byte
	writer     *flate.Writer
	buffer     bytes.Buffer
}

func (p *packer) pack(document []byte) []byte {
	if p.writer == nil {
		p.dictionary = bytes.Clone(document)
		p.writer, _ = flate.NewWriterDict(&p.buffer, flate.DefaultCompression, p.dictionary)
	}
	p.buffer.Reset()
	p.writer.Reset(&p.buffer)
	_, _ = p.writer.Write(bytes.TrimSpace(document))
	_ = p.writer.Close()
	return bytes.Clone(p.buffer.Bytes())
}

// unpackAll writes the records' documents as a JSON array.
func unpackAll(w io.Writer, records []record, dictionary []byte) error {
	out := bufio.NewWriter(w) // it keeps its first error for Flush
	reader := flate.NewReader(nil)
	_ = out.WriteByte('[')
	for i, r := range records {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		if err := reader.(flate.Resetter).Reset(bytes.NewReader(r.packed), dictionary); err != nil {
			return err
		}
		if _, err := io.Copy(out, reader); err != nil {
			return err
		}
	}
	_ = out.WriteByte(']')
	return out.Flush()
}

func sortedValues(nodes map[string]record) []record {
	records := make([]record, 0, len(nodes))
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		records = append(records, nodes[id])
	}
	return records
}
