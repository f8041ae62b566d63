package lsp

import (
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
)

// check runs a document through the linter. An editor also sends variable files
// and other tools' HCL, of which there is nothing to say.
func (s *server) check(d *document) []protocol.Diagnostic {
	d.linter, d.results = nil, nil
	if !lint.HoldsJob(d.path, d.source) {
		return nil
	}
	shared, err := s.workspaces.of(filepath.Dir(d.path))
	if err != nil {
		return []protocol.Diagnostic{d.diagnostic(lint.Failed(d.path, err).Report.Diagnostics[0])}
	}
	d.linter = new(*shared)
	if d.linter.Flags.Dir = filepath.Dir(d.path); shared.Project.Path != "" {
		d.linter.Flags.Dir = shared.Project.Folder()
	}
	d.results = d.linter.Check(s.ctx, d.path, d.source)
	return d.diagnostics()
}

// diagnostics gives each finding once. One that only some readings of the file
// have says which.
func (d *document) diagnostics() (all []protocol.Diagnostic) {
	readings := map[string][]string{}
	var texts []string
	for _, result := range d.results {
		for _, finding := range result.Report.Diagnostics {
			text := finding.String() + string(finding.Path)
			if readings[text] == nil {
				all, texts = append(all, d.diagnostic(finding)), append(texts, text)
			}
			if !slices.Contains(readings[text], result.Reading) {
				readings[text] = append(readings[text], result.Reading)
			}
		}
	}
	for i, text := range texts {
		if len(readings[text]) < len(d.results) {
			all[i].Message += " (With " + strings.Join(readings[text], "; or ") + ".)"
		}
	}
	return all
}

// diagnostic puts a finding about another file, such as one of variables, on the first line.
func (d *document) diagnostic(finding spec.Diagnostic) protocol.Diagnostic {
	result := protocol.Diagnostic{Severity: protocol.Warning, Code: finding.Code, Source: "tacit"}
	if finding.Severity == spec.Error {
		result.Severity = protocol.Error
	}
	if finding.Range != nil && finding.Range.File == d.path {
		result.Range = d.findingRange(*finding.Range)
		finding.Range, finding.Path = nil, ""
	}
	result.Message = strings.ToValidUTF8(finding.String(), "\ufffd")
	return result
}

// codeActions offers the fixes of the findings on the lines of a range.
func (s *server) codeActions(p protocol.CodeActionParams) (actions []protocol.CodeAction, _ error) {
	d, err := s.document(p.TextDocument.URI)
	if err != nil || len(p.Context.Only) > 0 && !slices.Contains(p.Context.Only, protocol.QuickFix) {
		return nil, err
	}
	var offered [][]protocol.TextEdit
	for _, result := range d.results {
		for _, finding := range result.Report.Diagnostics {
			if finding.Fix == nil {
				continue
			}
			shown := d.diagnostic(finding)
			if shown.Range.End.Line < p.Range.Start.Line || shown.Range.Start.Line > p.Range.End.Line {
				continue
			}
			var edits []protocol.TextEdit
			for _, e := range result.Edits(finding) {
				edits = append(edits, protocol.TextEdit{Range: d.span(e.Start, e.End), NewText: e.New})
			}
			if edits == nil || slices.ContainsFunc(offered, func(other []protocol.TextEdit) bool { return slices.Equal(other, edits) }) {
				continue
			}
			offered, actions = append(offered, edits), append(actions, protocol.CodeAction{
				Title: finding.Fix.Title, Kind: protocol.QuickFix, IsPreferred: true,
				Diagnostics: []protocol.Diagnostic{shown}, Edit: protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{s.spelt(d.uri): edits}},
			})
		}
	}
	return actions, nil
}
