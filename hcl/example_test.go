package hcl_test

import (
	"fmt"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

func ExampleParse() {
	src := []byte(`
variable "tag" { default = "7" }

job "cache" {
  group "cache" {
    task "redis" {
      driver = "docker"
      config {
        image = "redis:${var.tag}"
        args  = ["--port", "${NOMAD_PORT_db}"]
      }
    }
  }
}`)
	file, diags := hcl.Parse(src, hcl.Options{Vars: []string{"tag=8"}})
	if diags.HasErrors() {
		fmt.Println(diags.Err())
		return
	}
	fmt.Println(file.Job.TaskGroups[0].Tasks[0].Config)
	// Output: map[args:[--port ${NOMAD_PORT_db}] image:redis:8]
}

func ExampleFile_Locate() {
	src := []byte(`job "web" {
  group "web" {
    count = 300
  }
}`)
	file, _ := hcl.Parse(src, hcl.Options{Filename: "web.nomad.hcl"})
	findings := spec.Diagnostics{{Severity: spec.Warning, Summary: "That is a lot", Path: "TaskGroups[0].Count"}}
	file.Locate(findings)
	fmt.Println(findings[0])
	// Output: web.nomad.hcl line 3: That is a lot
}
