// Package config owns the configuration: it reads the HCL files that -config
// names, and hands each block to the package that gives it meaning.
package config

import (
	"fmt"
	"path/filepath"
	"slices"

	hcl2 "github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded"
	"github.com/tacit/tacit/hcl"
)

// Config is a whole configuration. Its zero value is the default.
type Config struct {
	Policy   api.Policy
	Bounds   api.Bounds
	TLS      *TLS
	Tokens   []api.Token
	Embedded embedded.Settings

	DecisionLog string // its path
	Tests       []Test

	// Warnings are of what loads, but is likely a mistake.
	Warnings spec.Diagnostics

	checks []func() error // of the steps that leave the process
	dir    string         // of the block being read, against which its paths resolve
}

// Load reads configuration files, and folders of them, as one configuration.
// Without any it gives the default. The error lists every fault, each with its line.
func Load(paths ...string) (*Config, error) {
	p, err := parse(paths)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	config := &Config{}
	if len(p.bodies) > 0 && !p.faults.HasErrors() {
		p.faults = hcl.Diagnostics(config.decode(hcl2.MergeBodies(p.bodies)), p.sources...)
	}
	if err := p.faults.Err(); err != nil {
		return nil, fmt.Errorf("the configuration is faulty:\n%w", err)
	}
	config.Warnings = p.faults
	return config, nil
}

func (c *Config) decode(body hcl2.Body) hcl2.Diagnostics {
	schema := &hcl2.BodySchema{Blocks: slices.Clone(capability.Schema.Blocks)}
	for _, s := range slices.Concat(sections, policySections) {
		schema.Blocks = append(schema.Blocks, s.header)
	}
	content, diags := body.Content(schema)

	diags = append(diags, c.read(sections, content.Blocks)...)
	catalogue, more := capability.Builtin().ExtendWith(body, readData)
	c.Policy.Admission.Catalogue = catalogue
	return slices.Concat(diags, more, c.read(policySections, content.Blocks))
}

func (c *Config) read(sections []section, all hcl2.Blocks) (diags hcl2.Diagnostics) {
	byType := all.ByType()
	for _, s := range sections {
		blocks := byType[s.header.Type]
		if s.spread {
			blocks = gather(blocks)
		}
		blocks, repeats := distinct(blocks)
		diags = append(diags, repeats...)
		for _, block := range blocks {
			c.dir = filepath.Dir(block.DefRange.Filename)
			diags = append(diags, s.read(c, block)...)
		}
	}
	return diags
}

// gather makes one block of those that different files give. A setting that two
// of them have is an error once the block is read.
func gather(blocks hcl2.Blocks) (gathered hcl2.Blocks) {
	for i, block := range blocks {
		if i == 0 || block.DefRange.Filename == blocks[i-1].DefRange.Filename {
			gathered = append(gathered, block)
		} else {
			gathered[0].Body = hcl2.MergeBodies([]hcl2.Body{gathered[0].Body, block.Body})
		}
	}
	return gathered
}

// distinct drops, and reports, each block that repeats an earlier one's labels.
func distinct(blocks hcl2.Blocks) (kept hcl2.Blocks, diags hcl2.Diagnostics) {
	for _, block := range blocks {
		i := slices.IndexFunc(kept, func(b *hcl2.Block) bool { return slices.Equal(b.Labels, block.Labels) })
		if i < 0 {
			kept = append(kept, block)
			continue
		}
		first := kept[i].DefRange
		diags = append(diags, fault(block, fmt.Errorf("%s line %d has the same block; merge the two or rename one", first.Filename, first.Start.Line))...)
	}
	return kept, diags
}

// fault places an error, if there is one, at a block's header.
func fault(block *hcl2.Block, err error) hcl2.Diagnostics {
	if err == nil {
		return nil
	}
	return hcl2.Diagnostics{{
		Severity: hcl2.DiagError,
		Summary:  "Invalid " + block.Type + " block",
		Detail:   err.Error(),
		Subject:  &block.DefRange,
	}}
}

// resolve makes a path that the file gives relative to the file's folder.
func (c *Config) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}
