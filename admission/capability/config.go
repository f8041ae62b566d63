package capability

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/spec"
)

// UnknownOption is the Summary of the one finding about a task's config that a
// driver newer than the catalogue could prove wrong. Its code is [CodeUnknownOption].
const UnknownOption = "Unknown driver option"

// The codes of the findings about a task's config.
const (
	CodeUnknownOption    = "unknown-option"
	CodeMissingOption    = "missing-option"
	CodeOptionType       = "option-type"
	CodeOptionForm       = "option-form"
	CodeDeprecatedOption = "deprecated-option" // a warning
	CodeUnknownDriver    = "unknown-driver"    // a warning
	CodeTooManyFaults    = "too-many-config-faults"
)

var summaries = map[string]string{
	CodeUnknownOption:    UnknownOption,
	CodeMissingOption:    "Missing driver option",
	CodeOptionType:       "Wrong type of driver option",
	CodeOptionForm:       "Wrong form of driver option",
	CodeDeprecatedOption: "Deprecated driver option",
}

// CheckConfig finds what in a task's config would make its driver refuse it
// after placement. The config of an unknown driver is not judged. A required
// option that is misspelt gives two findings with one path: unknown, and missing.
func (c *Catalogue) CheckConfig(t spec.Task) spec.Diagnostics {
	d := c.driver(t.Driver)
	if d == nil {
		return c.doubtDriver(t)
	} else if d.options == nil {
		return nil
	}
	faults := d.options.check(t.Config)
	if len(faults) == 0 {
		return nil
	}
	subject, path := fmt.Sprintf("Task %q (driver %s)", t.Name, t.Driver), t.Path.Field("Config")
	if len(faults) > maxFaults {
		return spec.Diagnostics{{
			Severity: spec.Error, Code: CodeTooManyFaults, Summary: "Too many faults in config", Path: path,
			Detail: fmt.Sprintf("%s has more than %d unknown or faulty options. Check that its config is meant for this driver.", subject, maxFaults),
		}}
	}
	diags := make(spec.Diagnostics, len(faults))
	for i, f := range faults {
		diags[i] = spec.Diagnostic{
			Severity: spec.Error, Code: f.code, Summary: summaries[f.code], Path: path + f.path, Fix: f.fix,
			Detail: fmt.Sprintf("%s %s %q%s", subject, f.verb, f.option, f.rest),
		}
		if f.code == CodeDeprecatedOption {
			diags[i].Severity = spec.Warning
		}
	}
	return diags
}

// doubtDriver warns of a driver that looks like a slip for a known one. Any other
// name may be a plugin's.
func (c *Catalogue) doubtDriver(t spec.Task) spec.Diagnostics {
	meant := spec.Meant(t.Driver, taskDrivers(c.drivers))
	if meant == "" || meant == t.Driver {
		return nil
	}
	return spec.Diagnostics{{
		Severity: spec.Warning, Code: CodeUnknownDriver, Summary: "Unknown driver", Path: t.Path.Field("Driver"),
		Detail: fmt.Sprintf("Task %q has the driver %q, which Tacit does not know, so its config is not checked. Did you mean %q?", t.Name, t.Driver, meant),
	}}
}

// taskDrivers names the drivers of a catalogue, without the one that stands for the client.
func taskDrivers[D any](drivers map[string]D) iter.Seq[string] {
	return slices.Values(slices.DeleteFunc(slices.Sorted(maps.Keys(drivers)), func(name string) bool { return name == "client" }))
}

// maxFaults is where the search for faults in one config stops.
const maxFaults = 100

// fault is a problem with one option. Its place grows outwards as the checks
// return, so a sound config costs no strings.
type fault struct {
	code       string
	verb, rest string // the words before and after the option's name
	option     string
	path       spec.Path
	fix        *spec.Fix
	near       string // the option that an unknown one resembles
}

func (s *schema) check(body map[string]any) (faults []fault) {
	for name, value := range body {
		var found []fault
		switch o, known := s.options[name]; {
		case len(faults) > maxFaults:
			return faults
		case name == "//": // a comment, to a driver
		case !known:
			found = []fault{s.unknown(name, body)}
		case value != nil:
			if found = o.check(value); o.successor != "" {
				found = append(found, fault{
					code: CodeDeprecatedOption, verb: "sets", rest: ", which is deprecated. " + o.deprecation(),
					fix: rename(body, name, o.successor),
				})
			}
		}
		for _, f := range found {
			f.option, f.path = strings.TrimSuffix(name+"."+f.option, "."), spec.Path("."+name)+f.path
			faults = append(faults, f)
		}
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Compare(a.path, b.path) })
	for _, name := range s.required {
		if value := body[name]; value == nil || value == "" {
			missing := fault{code: CodeMissingOption, verb: "lacks", option: name, rest: ", which the driver requires. Set it in config."}
			if i := slices.IndexFunc(faults, func(f fault) bool { return f.near == name }); i >= 0 && value == nil {
				missing.path = faults[i].path
			}
			faults = append(faults, missing)
		}
	}
	return faults
}

// unknown offers a fix only if one option alone is near the name, and would
// take the value.
func (s *schema) unknown(name string, body map[string]any) fault {
	f := fault{code: CodeUnknownOption, verb: "sets", rest: ", which the driver does not have."}
	near := spec.Closest(name, slices.Values(s.names))
	if near == "" {
		f.rest += " Remove it."
		return f
	}
	f.near, f.rest = near, f.rest+fmt.Sprintf(" Did you mean %q?", near)
	if spec.Meant(name, slices.Values(s.names)) == near && len(s.options[near].check(body[name])) == 0 {
		f.fix = rename(body, name, near)
	}
	return f
}

// rename returns nil if the body has the new name already.
func rename(body map[string]any, old, name string) *spec.Fix {
	if _, taken := body[name]; taken {
		return nil
	}
	return spec.Rename(old, name)
}

// check returns no fault if the value has one of the option's shapes.
func (o option) check(value any) []fault {
	var found string
	for _, s := range o.shapes {
		if s.element == "block" {
			if blocks, ok := asObjects(value); ok {
				return o.checkBlocks(blocks, s, value)
			}
		}
		if found = s.mismatch(value); found == "" {
			return o.checkForms(value)
		}
	}
	return []fault{wrongType(found, o.typeInWords())}
}

func (o option) typeInWords() string {
	wants := make([]string, len(o.shapes))
	for i, s := range o.shapes {
		wants[i] = s.String()
	}
	return strings.Join(wants, " or ")
}

func wrongType(found, want string) fault {
	return fault{code: CodeOptionType, verb: "sets", rest: fmt.Sprintf(" to %s. It must be %s.", found, want)}
}

func (o option) checkBlocks(blocks []map[string]any, s shape, value any) (faults []fault) {
	if len(blocks) > 1 && s.container == "" {
		return []fault{wrongType(fmt.Sprintf("%d blocks", len(blocks)), "a single block")}
	}
	_, bare := asObject(value)
	for i, block := range blocks {
		if len(faults) > maxFaults {
			break
		}
		for _, f := range o.nested.check(block) {
			if f.near = ""; !bare { // it resembles an option of this block alone
				f.path = spec.Path("").Index(i) + f.path
			}
			faults = append(faults, f)
		}
	}
	return faults
}

// mismatch describes a value that cannot take the shape. It is empty for one that can.
func (s shape) mismatch(value any) string {
	var elements []any
	switch s.container {
	case "":
		if s.accepts(value) {
			return ""
		}
		return describe(value)
	case "list":
		list, ok := asList(value)
		if !ok {
			return unlessComputed(value)
		}
		elements = list
	case "map":
		objects, ok := asObjects(value)
		if !ok {
			return unlessComputed(value)
		}
		if _, bare := asObject(value); bare && s.listed {
			return "an object that is not in a list"
		}
		for _, object := range objects {
			for _, key := range slices.Sorted(maps.Keys(object)) {
				elements = append(elements, object[key])
			}
		}
	}
	for _, element := range elements {
		if !s.accepts(element) {
			return fmt.Sprintf("a %s that holds %s", s.container, describe(element))
		}
	}
	return ""
}

// unlessComputed describes a value that is no collection, unless a client may
// compute one from it. A plain runtime reference only ever gives a string.
func unlessComputed(value any) string {
	if text, ok := value.(string); ok && strings.HasPrefix(text, "${") && strings.ContainsAny(text, "([") {
		return ""
	}
	return describe(value)
}

// accepts reports whether a driver converts the value to the shape's element.
func (s shape) accepts(value any) bool {
	if _, isText := value.(string); value == nil || s.element == "any" || isText && s.element == "string" {
		return true
	}
	want, primitive := primitives[s.element]
	if !primitive || isRuntimeReference(value) {
		return primitive && (want != cty.Number || !hasUnit(value))
	}
	v := s.coerceElement(value)
	return v.Type() == want && (s.element != "int" || v.AsBigFloat().IsInt())
}

// hasUnit reports whether a text that has a reference ends in a letter, as "${size}m" does.
func hasUnit(value any) bool {
	text, _ := value.(string)
	return strings.TrimRightFunc(text, unicode.IsLetter) != text
}

func (s shape) String() string {
	element := cmp.Or(map[string]string{"any": "value", "int": "whole number"}[s.element], s.element)
	switch {
	case s.listed:
		return fmt.Sprintf("a block of %ss, which in JSON, or inside an assigned value, is a list of objects: [{ ... }]", element)
	case s.container != "":
		return fmt.Sprintf("a %s of %ss", s.container, element)
	case s.element == "bool":
		return "true or false"
	}
	return "a " + element
}

// describe names a value's type. It does not quote text, which may be a secret.
func describe(value any) string {
	if blocks, ok := asObjects(value); ok && len(blocks) > 0 {
		return "a block or map"
	}
	switch t := query.Value(value).Type(); t {
	case cty.String, cty.Number, cty.Bool:
		return "a " + t.FriendlyName()
	}
	return "a list"
}
