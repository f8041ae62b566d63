// Package protocol has the messages of the Language Server Protocol that
// Tacit uses, with only the fields that it reads or writes. The whole protocol, as
// go.lsp.dev has it, would add a tenth to the program and slow every command's start.
package protocol

import "go.lsp.dev/uri"

// Position is a place in a document. Both numbers count from 0.
type Position struct {
	Line      uint32 `json:"line"`
	Character uint32 `json:"character"` // in UTF-16 code units
}

// Range is the text from one position up to another.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Location is a range of a named document.
type Location struct {
	URI   uri.URI `json:"uri"`
	Range Range   `json:"range"`
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

// TextDocument names a document. Only some messages give its version or its text.
type TextDocument struct {
	URI     uri.URI `json:"uri"`
	Version int32   `json:"version"`
	Text    string  `json:"text"`
}

// DocumentParams are those of a message about a whole document.
type DocumentParams struct {
	TextDocument TextDocument `json:"textDocument"`
}

// PositionParams are those of a question about a place.
type PositionParams struct {
	TextDocument TextDocument `json:"textDocument"`
	Position     Position     `json:"position"`
}

// DidChangeParams are the changes that lead to a document's next version.
type DidChangeParams struct {
	TextDocument   TextDocument    `json:"textDocument"`
	ContentChanges []ContentChange `json:"contentChanges"`
}

// ContentChange replaces a range or, without one, the whole text.
type ContentChange struct {
	Range *Range `json:"range,omitzero"`
	Text  string `json:"text"`
}

// InitializeResult says what the server can do.
type InitializeResult struct {
	Capabilities map[string]any `json:"capabilities"`
	ServerInfo   ServerInfo     `json:"serverInfo"`
}

// ServerInfo names the server.
type ServerInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Severity is that of a diagnostic or a message.
type Severity int

// The severities.
const (
	Error   Severity = 1
	Warning Severity = 2
)

// Diagnostic is a finding.
type Diagnostic struct {
	Range    Range    `json:"range"`
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Source   string   `json:"source"`
	Message  string   `json:"message"`
}

// PublishDiagnosticsParams replace all the diagnostics of a document.
type PublishDiagnosticsParams struct {
	URI         uri.URI      `json:"uri"`
	Version     *int32       `json:"version,omitzero"`
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// ShowMessageParams are a message for the user.
type ShowMessageParams struct {
	Type    Severity `json:"type"`
	Message string   `json:"message"`
}

// CompletionKind chooses the icon of a completion.
type CompletionKind int

// The kinds of completion.
const (
	Function CompletionKind = 3
	Variable CompletionKind = 6
	Property CompletionKind = 10
	Value    CompletionKind = 12
	Keyword  CompletionKind = 14
	Constant CompletionKind = 21
	Struct   CompletionKind = 22
)

// CompletionItem is something that may be written at a place.
type CompletionItem struct {
	Label    string         `json:"label"`
	Kind     CompletionKind `json:"kind"`
	Detail   string         `json:"detail,omitzero"`
	TextEdit TextEdit       `json:"textEdit"`
}

// Hover describes a range.
type Hover struct {
	Contents Markup `json:"contents"`
	Range    Range  `json:"range"`
}

// Markup is formatted text.
type Markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

// QuickFix is the kind of code action that mends a finding.
const QuickFix = "quickfix"

// CodeActionParams ask what can be done about a range.
type CodeActionParams struct {
	TextDocument TextDocument `json:"textDocument"`
	Range        Range        `json:"range"`
	Context      struct {
		Only []string `json:"only"` // the kinds that are wanted, if not all are
	} `json:"context"`
}

// CodeAction is an edit that the user may choose.
type CodeAction struct {
	Title       string        `json:"title"`
	Kind        string        `json:"kind"`
	Diagnostics []Diagnostic  `json:"diagnostics"`
	IsPreferred bool          `json:"isPreferred"`
	Edit        WorkspaceEdit `json:"edit"`
}

// WorkspaceEdit holds edits by document.
type WorkspaceEdit struct {
	Changes map[uri.URI][]TextEdit `json:"changes"`
}
