// Package templates reads the text of a template block as a Nomad client would,
// and never runs it. It knows which functions there are and which clients have
// them, finds what must fail, and works out which variables an env template sets.
package templates

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tacit/tacit/admission/internal/tsv"
)

// Function is one that a template may call.
type Function struct {
	Name   string
	Reads  Source // what a call waits for, if anything
	Denied bool   // by a stock client

	params   []parameter
	required int
	variadic bool // the last parameter repeats
	together bool // the optional parameters come first, and are all given or none
	fails    bool // that is what it is for
	json     bool // its result is JSON
	pretty   bool // and has a line for each member
	result   kind
}

// Source is where a function gets its data.
type Source string

// The sources whose lack can be foreseen.
const (
	Consul   Source = "consul"
	Vault    Source = "vault"
	Variable Source = "variable"
)

// Rule is a set of functions that only some clients have.
type Rule struct {
	Name      string
	Clients   string // a range of releases
	Functions map[string]bool
}

// Library is the functions and rules of one file.
type Library struct {
	Rules     []Rule
	functions map[string]*Function
}

// SprigPrefix starts the name of each function of [Sprig].
const SprigPrefix = "sprig_"

// The libraries load on first use.
var (
	Standard = sync.OnceValue(func() *Library { return load("functions.tsv") })
	Sprig    = sync.OnceValue(func() *Library { return load("sprig.tsv") })
)

// lookup returns a function by name, or nil.
func lookup(name string) *Function {
	if strings.HasPrefix(name, SprigPrefix) {
		return Sprig().functions[name]
	}
	return Standard().functions[name]
}

// Names lists every function, in order.
func Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(Standard().functions)), maps.Keys(Sprig().functions))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == elseWith })
}

//go:embed *.tsv
var files embed.FS

func load(name string) *Library {
	library := &Library{functions: make(map[string]*Function)}
	bound := make(map[string]map[string]bool) // the functions of each rule
	for row := range tsv.Rows(files, name, 3) {
		function, signature, rule := row[0], row[1], row[2]
		if bound[rule] == nil {
			bound[rule] = make(map[string]bool)
		}
		library.functions[function], bound[rule][function] = newFunction(function, signature), true
	}
	for row := range tsv.Rows(files, "rules.tsv", 2) {
		if functions := bound[row[0]]; functions != nil {
			library.Rules = append(library.Rules, Rule{Name: row[0], Clients: row[1], Functions: functions})
		}
	}
	return library
}

// newFunction panics at a fault in the signature, which is one of the build.
func newFunction(name, signature string) *Function {
	f := &Function{Name: name}
	params, rest, _ := strings.Cut(strings.TrimPrefix(signature, "("), ")")
	for word := range strings.FieldsSeq(strings.ReplaceAll(params, ",", "")) {
		bare := strings.TrimRight(word, "?.")
		p, known := parameters[bare]
		if !known {
			panic(fmt.Sprintf("%s: unknown kind of parameter %q", name, word))
		}
		if f.params, f.variadic = append(f.params, p), strings.HasSuffix(word, "..."); bare == word {
			f.required++
		}
	}
	for word := range strings.FieldsSeq(rest) {
		switch source, reads := strings.CutPrefix(word, "reads:"); {
		case reads:
			f.Reads = Source(source)
		case word == "together":
			f.together = true
		case word == "denied":
			f.Denied = true
		case word == "fails":
			f.fails = true
		case word == "json", word == "pretty-json":
			f.result, f.json, f.pretty = text, true, word != "json"
		case results[word] != unknown:
			f.result = results[word]
		default:
			panic(fmt.Sprintf("%s: unknown kind of result %q", name, word))
		}
	}
	return f
}

func (f *Function) takes(n int) bool {
	return n == f.required || n == len(f.params) || n > f.required && !f.together && (f.variadic || n < len(f.params))
}

// parameter returns that of the i-th of so many arguments.
func (f *Function) parameter(i, given int) parameter {
	if f.together {
		i += len(f.params) - given
	}
	return f.params[min(i, len(f.params)-1)]
}

// arity says how many arguments the function takes.
func (f *Function) arity() string {
	switch {
	case f.variadic:
		return "at least " + arguments(f.required)
	case f.together:
		return fmt.Sprintf("%d or %d arguments", f.required, len(f.params))
	case len(f.params) > f.required:
		return fmt.Sprintf("%d to %d arguments", f.required, len(f.params))
	}
	return arguments(f.required)
}

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprint(n, " arguments")
}
