package placement

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// digest identifies what a group's allocations run. It leaves out where they
// may run, how many there are, and whatever changes without a restart.
func digest(job *spec.Job, g spec.Group) string {
	type volume struct { // not in a map, which describe would write with its empty fields
		Name    string
		Request *nomad.VolumeRequest
	}
	runs := struct {
		Tasks    []nomad.Task
		Networks []*nomad.NetworkResource
		Volumes  []volume
		Disk     *nomad.EphemeralDisk
		Consul   *nomad.Consul
	}{Networks: g.Networks, Disk: g.EphemeralDisk, Consul: g.Consul}
	for _, name := range slices.Sorted(maps.Keys(g.Volumes)) {
		runs.Volumes = append(runs.Volumes, volume{name, g.Volumes[name]})
	}
	for t := range g.AllTasks() {
		task := *t.Task
		task.Constraints, task.Affinities, task.ScalingPolicies = nil, nil, nil
		task.Services, task.RestartPolicy, task.KillTimeout, task.ShutdownDelay = nil, nil, nil, 0
		task.Meta = map[string]string{}
		for _, meta := range []map[string]string{job.Meta, g.Meta, t.Meta} {
			maps.Copy(task.Meta, meta)
		}
		delete(task.Meta, spec.MetaRunner)
		runs.Tasks = append(runs.Tasks, task)
	}
	slices.SortFunc(runs.Tasks, func(a, b nomad.Task) int { return strings.Compare(a.Name, b.Name) })
	hash := sha256.New()
	describe(hash, reflect.ValueOf(runs))
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// describe writes a value without its empty fields. So an empty list is the
// same as none, and a field that Nomad adds does not change a stored digest.
func describe(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		describe(w, v.Elem())
	case reflect.Struct:
		fmt.Fprint(w, "{")
		for i := range v.NumField() {
			field := v.Field(i)
			if kind := field.Kind(); !field.CanInterface() || field.IsZero() || (kind == reflect.Slice || kind == reflect.Map) && field.Len() == 0 {
				continue
			}
			fmt.Fprint(w, v.Type().Field(i).Name)
			describe(w, field)
		}
		fmt.Fprint(w, "}")
	case reflect.Slice:
		fmt.Fprintf(w, "[%d]", v.Len())
		for i := range v.Len() {
			describe(w, v.Index(i))
		}
	case reflect.Invalid:
		fmt.Fprint(w, "null")
	default:
		// JSON sorts a map's keys, and spells 1 and 1.0 alike.
		if err := json.NewEncoder(w).Encode(v.Interface()); err != nil {
			fmt.Fprintln(w, v)
		}
	}
}
