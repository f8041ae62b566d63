package lsp

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
	"github.com/tacit/tacit/hcl"
)

// format lays a file out as nomad fmt does. One with a syntax error is left
// alone, since its strings may be taken for code.
func (s *server) format(p protocol.DocumentParams) (edits []protocol.TextEdit, _ error) {
	d, err := s.document(p.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	text := strings.TrimLeft(d.content, byteOrderMark)
	if _, read, diags := hcl.ParseBody(d.path, []byte(text)); diags.HasErrors() || string(read) != text {
		return nil, nil
	}
	if formatted := string(hclwrite.Format([]byte(text))); formatted != text {
		edits = append(edits, protocol.TextEdit{Range: d.span(len(d.content)-len(text), len(d.content)), NewText: formatted})
	}
	return edits, nil
}
