package explain_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/api/embedded"
	"github.com/tacit/tacit/api/gateway"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/explain"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

var update = flag.Bool("update", false, "write docs/codes.md")

func all(t *testing.T) []explain.Explanation {
	t.Helper()
	list, err := explain.All()
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestEachCodeIsExplainedOnce(t *testing.T) {
	var last explain.Explanation
	for _, e := range all(t) {
		if e.Code == last.Code {
			t.Errorf("%s is in both %s.hcl and %s.hcl", e.Code, last.Topic, e.Topic)
		}
		if !slug.MatchString(e.Code) || e.Means == "" || e.Remedy == "" {
			t.Errorf("%q needs a slug for a name, a meaning and a remedy", e.Code)
		}
		last = e
	}
}

// An example is a whole file, or belongs at one of these places of a sound job.
const (
	soundTask  = "task \"t\" {\ndriver = \"docker\"\nconfig {\nimage = \"web:1\"\n}\n%s\n}\n"
	soundGroup = "group \"g\" {\n%s\n}\n"
	soundJob   = "job \"j\" {\n%s\n}\n"
)

func surround(example string) []string {
	inGroup := func(text string) string { return fmt.Sprintf(soundJob, fmt.Sprintf(soundGroup, text)) }
	task := fmt.Sprintf(soundTask, "")
	return []string{
		example,
		example + "\n" + inGroup(task),
		fmt.Sprintf(soundJob, example+"\n"+fmt.Sprintf(soundGroup, task)),
		inGroup(example + "\n" + task),
		inGroup(fmt.Sprintf(soundTask, example)),
		inGroup("task \"t\" {\n" + example + "\n}"),
		inGroup("task \"t\" {\ndriver = \"docker\"\n" + example + "\n}"),
		inGroup("task \"t\" {\ndriver = \"raw_exec\"\n" + example + "\n}"),
	}
}

func TestExamplesGiveTheirCodes(t *testing.T) {
	p := pipeline.New(pipeline.Policy{}, nil)
	for _, e := range all(t) {
		if e.Example == "" || e.Given != "" {
			continue
		}
		var got []string
		for _, text := range surround(e.Example) {
			draft := p.Parse([]byte(text), hcl.Options{Filename: "example"})
			for _, target := range []pipeline.Target{{}, gateway.Target(), embedded.Target()} {
				outcome := p.Submit(t.Context(), draft, pipeline.Request{Operation: pipeline.Validate, Target: target, Nodes: feasible.NewIndex()})
				for _, d := range outcome.Report.Diagnostics {
					got = append(got, d.Code)
				}
			}
		}
		if slices.Sort(got); !slices.Contains(got, e.Code) {
			t.Errorf("%s.hcl: the example of %s gives only %s. Mend it, or say in \"given\" what else it takes.", e.Topic, e.Code, slices.Compact(got))
		}
	}
}

const pageHead = `# Codes

Use this page to learn what an error or a warning means, and what to do about it. Each such *finding* has a code, which stays the same
from release to release. The text output shows the code in brackets, JSON has it as ` + "`Code`" + `, and SARIF as the rule id.
You can also look a code up on the command line:

` + "```sh" + `
tacit explain no-room
tacit explain nomad-raw-exec-work-dir      # a built-in rule, or its constraint
tacit explain -config tacit.hcl no-latest  # an operator's rule
` + "```" + `

The code of a [rule](capabilities.md#rules) is the rule's name. This page has all the other codes. Some of them speak of
[implicit constraints](capabilities.md), [preflight](preflight.md), the [gateway](gateway.md), the [controller](controller.md) or the
[embedded server](embedded.md). *The operator* is whoever writes Tacit's [configuration](configuration.md).

The page is generated from the files in
` + "`cmd/tacit/internal/explain/codes` by `go test ./cmd/tacit/internal/explain -update`" + `.
`

func TestThePageIsCurrent(t *testing.T) {
	prose := strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`)
	var page strings.Builder
	page.WriteString(pageHead)
	for _, e := range all(t) {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", e.Code, prose.Replace(e.Means))
		if e.Example != "" && e.Given != "" {
			fmt.Fprintf(&page, "Given %s:\n\n", prose.Replace(e.Given))
		}
		if e.Example != "" {
			fmt.Fprintf(&page, "```hcl\n%s\n```\n\n", e.Example)
		}
		fmt.Fprintf(&page, "**Remedy:** %s\n", prose.Replace(e.Remedy))
	}
	path := harness.Path(t, "docs/codes.md")
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != page.String() {
		t.Error("docs/codes.md is out of date: run go test ./cmd/tacit/internal/explain -update")
	}
}
