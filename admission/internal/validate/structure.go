package validate

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Structure refuses a job that cannot be read any further: one with null in
// place of a group, a task or any other block of a list or map. Once it passes,
// no such element is nil. It takes the job as it was submitted, and so is also
// the one to warn of settings that the defaults drop.
func Structure(job *spec.Job) spec.Diagnostics {
	c := checker{job: job}
	if job == nil {
		c.refuse(place{}, "Missing job", "The submission holds no job.")
		return c.diags
	}
	c.checkBlock(place{}, reflect.ValueOf(&job.Job).Elem(), jobShape())
	if c.errors == 0 {
		c.checkNameGrowth()
		c.warnOfDropped(place{})
	}
	return c.diags
}

// checkNameGrowth bounds what the defaults can make of a small job: a service's
// name may repeat those of its job, group and task, and each check's repeats it.
func (c *checker) checkNameGrowth() {
	const budget = 16 << 20
	left := budget
	charge := func(services []*nomad.Service, owners int) {
		for _, s := range services {
			name := len(s.Name) + owners*(1+strings.Count(s.Name, "${"))
			left = max(left-min(name, budget)*(1+len(s.Checks)), 0)
		}
	}
	for _, g := range c.job.TaskGroups {
		owners := len(spec.Value(cmp.Or(c.job.Name, c.job.ID))) + len(spec.Value(g.Name))
		charge(g.Services, owners)
		for _, t := range g.Tasks {
			charge(t.Services, owners+len(t.Name))
		}
	}
	if left == 0 {
		c.refuse(place{}, "Names too long", "The names of the job's services and checks could grow past the limit of %d MiB. Shorten the names of the job, its groups and its tasks.", budget>>20)
	}
}

// A shape lists the fields of a block that hold other blocks. It is derived
// from Nomad's types, so that a list which Nomad adds cannot be forgotten.
type shape []nested

type nested struct {
	name  string
	index int
	shape shape
}

var jobShape = sync.OnceValue(func() shape { return shapeOf(reflect.TypeFor[nomad.Job]()) })

func shapeOf(block reflect.Type) (s shape) {
	for field := range block.Fields() {
		t := field.Type
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t.Kind() == reflect.Struct {
			s = append(s, nested{name: field.Name, index: field.Index[0], shape: shapeOf(t)})
		}
	}
	return s
}

func (c *checker) checkBlock(at place, block reflect.Value, s shape) {
	if block = reflect.Indirect(block); !block.IsValid() {
		c.refuse(at, "Null block", "An object is expected here. Fill it in or remove it.")
		return
	}
	for _, n := range s {
		switch field := block.Field(n.index); {
		case field.IsZero():
		case field.Kind() == reflect.Slice:
			for i := range field.Len() {
				c.checkBlock(at.item(n.name, i), field.Index(i), n.shape)
			}
		case field.Kind() == reflect.Map:
			keys := field.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
			for _, key := range keys {
				c.checkBlock(at.field(n.name+"."+key.String()), field.MapIndex(key), n.shape)
			}
		default:
			c.checkBlock(at.field(n.name), field, n.shape)
		}
	}
}
