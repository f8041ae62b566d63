package feasible

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// deviceGroup is a node's healthy devices of one model. A node's groups are
// one JSON value in a column, and so is a request in a condition.
type deviceGroup struct {
	Vendor, Type, Model string
	IDs                 []string
	Attributes          map[string]string
}

type deviceRequest struct {
	Name        string
	Count       uint64
	Constraints []spec.Constraint
}

func encode[T []deviceGroup | deviceRequest](v T) string {
	data, _ := json.Marshal(v) // strings and numbers always encode
	return string(data)
}

func decode[T []deviceGroup | deviceRequest](text string) (v T) {
	_ = json.Unmarshal([]byte(text), &v) // it came from encode, or is empty
	return v
}

func encodeDevices(devices []*nomad.NodeDeviceResource) string {
	var groups []deviceGroup
	for _, d := range devices {
		if d == nil {
			continue
		}
		g := deviceGroup{Vendor: d.Vendor, Type: d.Type, Model: d.Name, Attributes: map[string]string{}}
		for _, instance := range d.Instances {
			if instance != nil && instance.Healthy {
				g.IDs = append(g.IDs, instance.ID)
			}
		}
		for name, attribute := range d.Attributes {
			if attribute != nil {
				g.Attributes[name] = attribute.String()
			}
		}
		groups = append(groups, g)
	}
	if len(groups) == 0 {
		return ""
	}
	return encode(groups)
}

func describeDevices(text string) string {
	var parts []string
	for _, g := range decode[[]deviceGroup](text) {
		parts = append(parts, fmt.Sprintf("%d healthy %s/%s/%s", len(g.IDs), g.Vendor, g.Type, g.Model))
	}
	return strings.Join(parts, ", ")
}

func requestOf(d *nomad.RequestedDevice) deviceRequest {
	r := deviceRequest{Name: d.Name, Count: cmp.Or(spec.Value(d.Count), 1)}
	for _, c := range d.Constraints {
		if c != nil {
			r.Constraints = append(r.Constraints, spec.Constraint{LTarget: c.LTarget, Operand: c.Operand, RTarget: c.RTarget})
		}
	}
	return r
}

func (r deviceRequest) String() string {
	parts := []string{fmt.Sprintf("%d healthy", r.Count)}
	for _, c := range r.Constraints {
		parts = append(parts, c.Expression())
	}
	return strings.Join(parts, ", ")
}

// Devices lists a node's healthy devices that would suit a request, by model.
// Each is named vendor/type/model/id.
func (v View) Devices(pos uint, d *nomad.RequestedDevice) (models [][]string) {
	request := requestOf(d)
	for _, g := range decode[[]deviceGroup](v.ix.lookup(devicesFact, pos).text) {
		if request.metBy(g) {
			for i, id := range g.IDs {
				g.IDs[i] = strings.Join([]string{g.Vendor, g.Type, g.Model, id}, "/")
			}
			models = append(models, g.IDs)
		}
	}
	return models
}

func hasDevices(right string) (func(string) bool, error) {
	request := decode[deviceRequest](right)
	return func(left string) bool {
		return slices.ContainsFunc(decode[[]deviceGroup](left), request.metBy)
	}, nil
}

// metBy reports whether a group has the devices. A request names a type, a
// vendor/type or a vendor/type/model.
func (r deviceRequest) metBy(g deviceGroup) bool {
	names := []string{g.Type, g.Vendor + "/" + g.Type, g.Vendor + "/" + g.Type + "/" + g.Model}
	return slices.Contains(names, r.Name) && uint64(len(g.IDs)) >= r.Count &&
		!slices.ContainsFunc(r.Constraints, func(c spec.Constraint) bool { return !g.passes(c) })
}

func (g deviceGroup) passes(c spec.Constraint) bool {
	left, right := g.lookup(c.LTarget), g.lookup(c.RTarget)
	switch c.Operand {
	case "=", "==", "is", "!=", "not", "<", "<=", ">", ">=":
		l, lKind := quantity(left.text)
		r, rKind := quantity(right.text)
		if lKind != rKind && left.set && right.set {
			return false // megabytes are neither more nor less than watts
		}
		left.text, right.text = l, r
	}
	return operators[c.Operand].prepare(right)(left)
}

func (g deviceGroup) lookup(target string) value {
	switch target {
	case "${device.vendor}":
		return value{g.Vendor, true}
	case "${device.type}":
		return value{g.Type, true}
	case "${device.model}":
		return value{g.Model, true}
	case "${device.ids}":
		return value{strings.Join(g.IDs, ","), true}
	}
	if !isTarget(target) {
		return value{target, true}
	}
	text, ok := g.Attributes[strings.TrimSuffix(strings.TrimPrefix(target, "${device.attr."), "}")]
	return value{text, ok}
}

// quantity converts a number with a unit, such as "2 GiB", to its base unit.
// Other text comes back as it is.
func quantity(text string) (amount, base string) {
	split := strings.LastIndexAny(text, "0123456789") + 1
	number, err := strconv.ParseFloat(text[:split], 64)
	if err != nil {
		return text, ""
	}
	unit := strings.TrimSpace(text[split:])
	for _, base := range []string{"B/s", "B", "Hz", "W"} {
		prefix, ok := strings.CutSuffix(unit, base)
		if scale := unitPrefixes[prefix]; ok && scale != 0 {
			return strconv.FormatFloat(number*scale, 'f', -1, 64), base
		}
	}
	return text, ""
}

var unitPrefixes = map[string]float64{
	"m": 1e-3, "": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60,
}
