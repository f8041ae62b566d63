package preflight

import (
	"embed"
	"strings"
	"sync"

	"github.com/tacit/tacit/admission/internal/tsv"
)

// latestClient is the last release of which this package knows.
const latestClient = "2.0.5"

var (
	// usualNames are in the environment of nearly every client's process.
	usualNames = []string{"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "USER"}

	// objectNames are attributes that have others below them. In config they are objects.
	objectNames = []string{"attr.driver.docker", "attr.driver.java", "attr.driver.podman", "attr.driver.qemu"}

	// The functions of an expression in config: those that take strings and numbers,
	// and those that take objects too.
	scalarFunctions = []string{"abs", "int", "jsondecode", "lower", "max", "min", "reverse", "strlen", "substr", "upper"}
	otherFunctions  = []string{"coalesce", "concat", "hasindex", "jsonencode", "length"}

	// What an artifact can be fetched with, and the hosts for which it need not be said.
	getters     = []string{"gcs", "git", "hg", "http", "https", "s3"}
	getterHosts = []string{"github.com/", "gitlab.com/", "bitbucket.org/", "amazonaws.com/", "googleapis.com/"}
	archives    = []string{".bz2", ".gz", ".tar", ".tbz2", ".tgz", ".txz", ".tzst", ".xz", ".zip", ".zst"}
)

// examples have the form that the values of some names have on every client. A
// name that ends in "_" is a prefix.
var examples = [...]struct{ name, value string }{
	{"NOMAD_ALLOC_ID", "5e7a0b1c-2d3f-4a5b-8c6d-7e8f9a0b1c2d"}, {"NOMAD_ALLOC_NAME", "j.g[0]"},
	{"NOMAD_ADDR_", "1.2.3.4:8080"}, {"NOMAD_HOST_ADDR_", "1.2.3.4:8080"}, {"NOMAD_UPSTREAM_ADDR_", "1.2.3.4:8080"},
	{"NOMAD_IP_", "1.2.3.4"}, {"NOMAD_HOST_IP_", "1.2.3.4"}, {"attr.unique.network.ip-address", "1.2.3.4"},
	{"node.unique.id", "5e7a0b1c-2d3f-4a5b-8c6d-7e8f9a0b1c2d"}, {"attr.nomad.version", "1.2.3"},
	{"NOMAD_TASK_DIR", "/local"}, {"NOMAD_ALLOC_DIR", "/alloc"}, {"NOMAD_SECRETS_DIR", "/secrets"},
	{"NOMAD_PORT_", "8080"}, {"NOMAD_HOST_PORT_", "8080"},
}

// driver is how a driver treats a task's environment, files and network.
type driver struct {
	Image      bool     // the task gets nothing of the client's environment
	Chroot     bool     // the task's folder also holds folders of the host
	NoAddress  bool     // it reports no address of the task's own
	Ports      bool     // its ports and port_map options work as docker's
	File       string   // the option that names what it runs
	PortLabels string   // the option whose keys are labels of the task's own network
	MapOptions []string // those whose keys may have references
	OwnNetwork []string // the options that it refuses in a group's network namespace
}

var drivers = map[string]driver{
	"docker": {
		Image: true, Ports: true,
		MapOptions: []string{"labels", "logging", "sysctl", "ulimit"}, OwnNetwork: []string{"dns_servers", "hostname", "mac_address"},
	},
	"podman":   {Image: true, Ports: true, MapOptions: []string{"labels", "sysctl", "ulimit"}},
	"qemu":     {Image: true, File: "image_path", PortLabels: "port_map"},
	"exec":     {Chroot: true, NoAddress: true, File: "command"},
	"java":     {Chroot: true, NoAddress: true, File: "jar_path"},
	"raw_exec": {NoAddress: true, File: "command"},
	"exec2":    {NoAddress: true, File: "command"},
}

// driverNamed assumes nothing of an unknown driver that could refuse a job.
func driverNamed(name string) driver {
	if d, known := drivers[name]; known {
		return d
	}
	return driver{Chroot: true}
}

// Family is some variables that exist under the same conditions: a row of
// variables.tsv, which explains each field.
type Family struct {
	Names                     []string
	Each, Given, Hint, Client string
	Cleaned, Doubtful         bool
}

//go:embed variables.tsv
var tables embed.FS

// Variables returns the names that a client gives to a task.
var Variables = sync.OnceValue(func() (all []Family) {
	for row := range tsv.Rows(tables, "variables.tsv", 6) {
		all = append(all, Family{
			Names: strings.Fields(row[0]), Each: row[1], Given: row[2], Client: row[4], Hint: row[5],
			Cleaned: strings.Contains(row[3], "cleaned"), Doubtful: strings.Contains(row[3], "doubtful"),
		})
	}
	return all
})

// familyOf returns the variables that a name is one of, or would be with another
// label. It is nil if there are none.
func familyOf(name string) (_ *Family, label string) {
	all := Variables()
	for i := range all {
		for _, prefix := range all[i].Names {
			if label, found := strings.CutPrefix(name, prefix); found && (label == "") == (all[i].Each == "") {
				return &all[i], label
			}
		}
	}
	return nil, ""
}
