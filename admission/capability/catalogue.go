// Package capability owns what Tacit knows of drivers and client features.
package capability

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/spec"
)

// Catalogue is a set of drivers and rules. It is immutable.
type Catalogue struct{}

// Builtin returns the embedded catalogue.
func Builtin() *Catalogue { return &Catalogue{} }

// Schema lists the top-level blocks of a configuration file that Extend reads.
var Schema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "driver", LabelNames: []string{"name"}},
	{Type: "rule", LabelNames: []string{"name"}},
}}

// Extend returns a catalogue with the driver and rule blocks of body applied.
// It leaves the rest of body to the caller.
func (c *Catalogue) Extend(body hcl.Body) (*Catalogue, hcl.Diagnostics) {
	_, _, diags := body.PartialContent(Schema)
	return c, diags
}

// Entries lists the catalogue by name.
func (c *Catalogue) Entries() []Entry { return nil }

// Entry describes one rule, or one driver option that only some versions have.
type Entry struct {
	Name    string // of its constraints, such as nomad-raw-exec-work-dir
	Source  string // "driver", "client", "nomad" (a server adds it too) or "operator"
	Driver  string `json:",omitempty"` // the driver that it belongs to
	Trigger string // the fields of a job that it looks at
	Effect  string // "require", "warn", "deny" or "off"

	// Constraint says whether a node has the capability. It is nil if the entry
	// asks nothing of a node, or if what it asks depends on the job.
	Constraint *spec.Constraint `json:",omitempty"`
}
