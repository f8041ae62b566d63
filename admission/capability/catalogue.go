// Package capability owns the catalogue: the options that each driver accepts,
// and the rules by which something in a job becomes a need of a node.
//
// The knowledge is HCL, in the folder builtin, and operators extend it in the
// same language. The Go here only reads and applies it.
package capability

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/spec"
)

// Catalogue is a set of drivers and rules. It is immutable, and safe for
// concurrent use.
type Catalogue struct {
	// Each part loads on first use: a command that admits one job pays only for
	// the drivers in that job.
	general func() *ruleSet
	drivers map[string]func() *driver
}

// driver is what is known of one task driver.
type driver struct {
	name        string
	fingerprint string // the target that gives its version on a stock node, if any
	latest      string // the newest version whose options are known
	advertised  bool   // the operator says that nodes advertise its capabilities

	options *schema // nil if its config is not judged
	rules   *ruleSet
}

// ruleSet is a list of rules, indexed by the kind of block that each is about.
type ruleSet struct {
	list   []*rule
	byKind [query.Kinds][]match
}

// match is one of a rule's clauses.
type match struct {
	*rule
	clause
	order int // the rule's place in its set
}

func newRuleSet(rules []*rule) *ruleSet {
	set := &ruleSet{list: rules}
	for i, r := range rules {
		for _, c := range r.clauses {
			if kind, _ := r.subject(c); !r.off {
				set.byKind[kind] = append(set.byKind[kind], match{rule: r, clause: c, order: i})
			}
		}
	}
	return set
}

//go:embed builtin
var builtinFiles embed.FS

// Builtin returns the embedded catalogue.
func Builtin() *Catalogue { return builtin() }

var builtin = sync.OnceValue(func() *Catalogue {
	c := &Catalogue{
		general: sync.OnceValue(func() *ruleSet { return load("builtin/nomad.hcl", "builtin/client.hcl").general() }),
		drivers: make(map[string]func() *driver),
	}
	files, _ := fs.Glob(builtinFiles, "builtin/drivers/*.hcl") // the pattern is well formed
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".hcl")
		c.drivers[name] = sync.OnceValue(func() *driver { return load(file).driver(name) })
	}
	return c
})

// load reads embedded files. A fault in one is a fault of the build, which the
// tests catch.
func load(files ...string) *Catalogue {
	d := &draft{builtin: true, drivers: make(map[string]*driver)}
	for _, name := range files {
		src, err := builtinFiles.ReadFile(name)
		if err != nil {
			panic(err)
		}
		file, diags := hclsyntax.ParseConfig(src, name, hcl.InitialPos)
		d.diags = diags
		if d.read(file.Body); d.diags.HasErrors() {
			panic(fmt.Sprintf("built-in catalogue: %v", d.diags.Errs()))
		}
	}
	return d.catalogue()
}

// driver returns a driver by name, or nil.
func (c *Catalogue) driver(name string) *driver {
	if get := c.drivers[name]; get != nil {
		return get()
	}
	return nil
}

// Newer returns the constraint that a node passes if its version of a driver
// is newer than any whose options the catalogue knows.
func (c *Catalogue) Newer(driver string) (spec.Constraint, bool) {
	d := c.driver(driver)
	if d == nil || d.latest == "" {
		return spec.Constraint{}, false
	}
	return spec.Constraint{
		Name:    spec.ImplicitPrefix + ruleName(driver+"-newer"),
		LTarget: capabilityTarget(driver + ".version"), Operand: "semver", RTarget: "> " + d.latest,
		Fingerprint: d.fingerprint,
	}, true
}

func capabilityTarget(capability string) string { return "${attr.taskdriver." + capability + "}" }
