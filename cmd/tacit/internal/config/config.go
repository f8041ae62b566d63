// Package config owns the configuration file: it reads the one HCL file that
// -config names, and hands each block to the package that gives it meaning.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/capability"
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

	dir string // against which the file's own paths resolve
}

// Load reads a configuration file. An empty path gives the default. The error
// lists every fault, each with its line.
func Load(path string) (*Config, error) {
	config := &Config{dir: filepath.Dir(path)}
	if path == "" {
		return config, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	text, faults := hcl.Text(path, data)
	if !faults.HasErrors() {
		file, diags := hclsyntax.ParseConfig(text, path, hcl2.InitialPos)
		if !diags.HasErrors() {
			diags = config.decode(file.Body)
		}
		faults = hcl.Diagnostics(diags, hcl.Source{Name: path, Data: text})
	}
	if err := faults.Err(); err != nil {
		return nil, fmt.Errorf("the configuration is faulty:\n%w", err)
	}
	return config, nil
}

func (c *Config) decode(body hcl2.Body) hcl2.Diagnostics {
	schema := &hcl2.BodySchema{Blocks: slices.Clone(capability.Schema.Blocks)}
	for _, s := range sections {
		schema.Blocks = append(schema.Blocks, s.header)
	}
	content, diags := body.Content(schema)

	byType := content.Blocks.ByType()
	for _, s := range sections {
		blocks, repeats := distinct(byType[s.header.Type])
		diags = append(diags, repeats...)
		for _, block := range blocks {
			diags = append(diags, s.read(c, block)...)
		}
	}

	catalogue, more := capability.Builtin().Extend(body)
	c.Policy.Admission.Catalogue = catalogue
	return append(diags, more...)
}

// distinct drops, and reports, each block that repeats an earlier one's labels.
func distinct(blocks hcl2.Blocks) (kept hcl2.Blocks, diags hcl2.Diagnostics) {
	for _, block := range blocks {
		i := slices.IndexFunc(kept, func(b *hcl2.Block) bool { return slices.Equal(b.Labels, block.Labels) })
		if i < 0 {
			kept = append(kept, block)
			continue
		}
		diags = append(diags, fault(block, fmt.Errorf("line %d has the same block; merge the two or rename one", kept[i].DefRange.Start.Line))...)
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
