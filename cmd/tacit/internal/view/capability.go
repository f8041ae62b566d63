package view

import (
	"fmt"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// Capability is an entry of the catalogue, with how many nodes have it.
type Capability struct {
	capability.Entry

	// Both are nil if no nodes were consulted, or only a job could say.
	Nodes *int `json:",omitempty"`
	Have  *int `json:",omitempty"`
}

// Capabilities prints the catalogue.
func (v View) Capabilities(list []Capability, counted bool) {
	if len(list) == 0 {
		v.Linef("No such entries")
		return
	}
	header := []string{"NAME", "SOURCE", "EFFECT"}
	if counted {
		header = append(header, "NODES")
	}
	if header = append(header, "REQUIRES"); v.Verbose {
		header = append(header, "TRIGGER")
	}
	rows := make([]console.Row, len(list))
	for i, c := range list {
		row := console.Row{console.Cyan(c.Name), c.Source, c.Effect}
		if counted {
			row = append(row, c.share())
		}
		if row = append(row, v.clip(c.requires(), 70)); v.Verbose {
			row = append(row, c.Trigger)
		}
		rows[i] = row
	}
	v.Table(header, rows)
}

func (c Capability) requires() string {
	switch {
	case c.Constraint != nil:
		return requirement(*c.Constraint)
	case c.Effect == "require":
		return "(depends on the job)"
	}
	return "-"
}

func (c Capability) share() console.Styled {
	if c.Have == nil {
		return console.Faint("-")
	}
	text := fmt.Sprintf("%d/%d", *c.Have, *c.Nodes)
	switch *c.Have {
	case 0:
		return console.Red(text)
	case *c.Nodes:
		return console.Green(text)
	}
	return console.Yellow(text)
}
