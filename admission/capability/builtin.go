package capability

import (
	"embed"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/capability/internal/query"
)

//go:embed builtin
var builtinFiles embed.FS

// Builtin returns the embedded catalogue.
func Builtin() *Catalogue { return builtin() }

var builtin = sync.OnceValue(func() *Catalogue {
	c := &Catalogue{topics: sync.OnceValue(builtinTopics), drivers: make(map[string]func() *driver)}
	for name, file := range embedded("builtin/drivers") {
		c.drivers[name] = sync.OnceValue(func() *driver { return load(file).driver(name) })
	}
	go c.readAhead()
	return c
})

// readAhead loads the topics that every job is held to. Meanwhile a command parses
// its job and loads the job's drivers, which takes about as long.
func (c *Catalogue) readAhead() {
	for _, t := range c.topics() {
		if t.when == nil {
			t.rules()
		}
	}
}

func builtinTopics() (topics []topic) {
	index, diags := parse("builtin/index.hcl").JustAttributes()
	must(diags)
	add := func(name string, rules func() *ruleSet) {
		t := topic{rules: rules}
		if attr := index[name]; attr != nil {
			var plain *query.Dialect
			t.when, diags = plain.Condition(attr.Expr)
			must(diags)
			t.kind = slices.Max(t.when.Reads())
		}
		topics = append(topics, t)
	}
	for name, file := range embedded("builtin/rules") {
		add(name, sync.OnceValue(func() *ruleSet { return newRuleSet(load(file).rules()) }))
	}
	for _, library := range functionLibraries {
		add(library.topic, functionRules(library.load))
	}
	return topics
}

// embedded yields the name and the path of each file in a folder.
func embedded(folder string) iter.Seq2[string, string] {
	return func(yield func(name, path string) bool) {
		entries, _ := fs.ReadDir(builtinFiles, folder)
		for _, entry := range entries {
			if !yield(strings.TrimSuffix(entry.Name(), ".hcl"), folder+"/"+entry.Name()) {
				return
			}
		}
	}
}

// load returns the catalogue that one embedded file makes by itself.
func load(path string) *Catalogue {
	d := &draft{builtin: true, drivers: make(map[string]*driver)}
	d.read(parse(path))
	must(d.diags)
	return d.catalogue()
}

// parse reads an embedded file, after replacing each old text in it with a new one.
func parse(path string, oldAndNew ...string) hcl.Body {
	src, err := builtinFiles.ReadFile(path)
	if err != nil {
		panic(err)
	}
	if len(oldAndNew) > 0 {
		src = []byte(strings.NewReplacer(oldAndNew...).Replace(string(src)))
	}
	file, diags := hclsyntax.ParseConfig(src, path, hcl.InitialPos)
	must(diags)
	return file.Body
}

// must stops at a fault in an embedded file. That is a fault of the build, and
// the tests catch it.
func must(diags hcl.Diagnostics) {
	if diags.HasErrors() {
		panic(fmt.Sprintf("built-in catalogue: %v", diags.Errs()))
	}
}
