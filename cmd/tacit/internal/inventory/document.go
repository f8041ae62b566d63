package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/hcl"
)

const howToExport = `get whole node documents from "tacit node export" or "nomad node status -json ID"`

// document is the stretch of a file that should hold one node.
type document struct {
	file       string
	text       []byte // the whole file
	start, end int
}

// place names the line at an offset into the document.
func (d document) place(offset int64) string {
	before := d.text[:min(d.start+int(offset), len(d.text))]
	return fmt.Sprintf("%s line %d", d.file, bytes.Count(before, []byte("\n"))+1)
}

// readDocuments splits a file that holds documents or arrays of them, one
// after another.
func readDocuments(path string) ([]document, error) {
	data, err := input.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	whole := document{file: input.Name(path)}
	text, diags := hcl.Text(whole.file, data)
	if err := diags.Err(); err != nil {
		return nil, err
	}
	if whole.text = text; len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty; %s", whole.file, howToExport)
	}

	var docs []document
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
			if _, err := decoder.ReadToken(); err != nil {
				return nil, whole.syntaxError(err)
			}
			continue
		}
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, whole.syntaxError(err)
		}
		end := int(decoder.InputOffset())
		docs = append(docs, document{whole.file, text, end - len(value), end})
	}
}

func (d document) syntaxError(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: the JSON ends too soon; the file may have been cut short", d.place(int64(len(d.text))))
	case !ok:
		return fmt.Errorf("%s: invalid JSON: %w", d.file, err)
	case !utf8.Valid(d.text):
		return fmt.Errorf("%s: the text is not UTF-8; save the file as UTF-8", d.place(syntax.ByteOffset))
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("%s: key %q is given twice; keep one", d.place(syntax.ByteOffset), syntax.JSONPointer.LastToken())
	}
	return fmt.Errorf("%s: invalid JSON: %w; a node file is plain JSON, without comments or trailing commas",
		d.place(syntax.ByteOffset), syntax.Err)
}

// nomadJSON reads as Nomad does, but says where an error is.
var nomadJSON = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

func (d document) decode() (*spec.Node, error) {
	var doc struct {
		spec.NodeDocument

		// Only other kinds of document have these.
		Address, Version, Job, JobID, TaskGroups jsontext.Value
	}
	err := json.Unmarshal(d.text[d.start:d.end], &doc, nomadJSON)
	node := doc.Whole()
	switch {
	case d.text[d.start] != '{':
		return nil, d.notNode("it is not a JSON object")
	case doc.Job != nil || doc.JobID != nil || doc.TaskGroups != nil:
		return nil, d.notNode("it is a job or an allocation")
	case err != nil:
		return nil, d.valueError(err)
	case node.ID == "" && node.Name == "":
		return nil, d.notNode(`it has no "ID" or "Name"`)
	case (doc.Address != nil || doc.Version != nil) && node.Meta == nil && node.Attributes["nomad.version"] == "":
		return nil, d.notNode("it is a stub from a node list, without attributes or meta")
	case node.Attributes == nil && node.Meta == nil && node.Drivers == nil && node.Datacenter == "":
		return nil, d.notNode(`it has no "Attributes", "Meta", "Drivers" or "Datacenter"`)
	}
	node.ID, node.Name = cmp.Or(node.ID, node.Name), cmp.Or(node.Name, node.ID)
	return node, nil
}

func (d document) notNode(why string) error {
	return fmt.Errorf("%s: not a node document: %s; %s", d.place(0), why, howToExport)
}

func (d document) valueError(err error) error {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.GoType == nil {
		return fmt.Errorf("%s: %w", d.place(0), err)
	}
	return fmt.Errorf("%s: %s must be %s", d.place(wrong.ByteOffset), wrong.JSONPointer, describe(wrong.GoType))
}

func describe(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return "a string, in double quotes"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt(), zero.CanUint():
		return "a whole number within range, without quotes or a decimal point"
	case zero.CanFloat():
		return "a number, without quotes"
	case t.Kind() == reflect.Slice:
		return "an array"
	case t.PkgPath() == "time":
		return `a time such as "2006-01-02T15:04:05Z"`
	}
	return "an object"
}
