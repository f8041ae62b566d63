package query

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	nomad "github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
)

// onTask asks a question of a task that has the text in its image, its args and its env.
func onTask(text string, ask func(*Scope) (bool, error)) (holds bool, err error) {
	task := &nomad.Task{
		Name: "t", Driver: "docker", Vault: &nomad.Vault{Role: "r"}, Meta: map[string]string{"a": "b"},
		Config: map[string]any{"image": text, "args": []any{"-v", text}}, Env: map[string]string{"A": text},
	}
	job := &spec.Job{Job: nomad.Job{TaskGroups: []*nomad.TaskGroup{{Tasks: []*nomad.Task{task}}}}}
	Walk(job, func(_, _ string, value any) cty.Value { return Value(value) }, func(s *Scope) {
		if s.Kind == Task {
			holds, err = ask(s)
		}
	})
	return holds, err
}

// FuzzCondition holds a compiled condition to HCL's own answer, and an answer that
// is given before a node's value is known to the answer that is given after.
func FuzzCondition(f *testing.F) {
	for _, src := range append([]string{
		`startswith(task.config.image, "hub/") && !endswith(task.config.image, ":latest")`,
		`matches(task.env.A, "^hub/[a-z]") || strcontains(task.env["A"], ":1")`,
		`contains(["hub/web:1", "b"], task.config.image) ? true : lookup(task.env, "B", "") != ""`,
		`length([for a in task.config.args : a if lower(a) == "-v"]) >= 1`,
		`"x${task.config.image}" != "xhub/" && try(split(":", task.env.A)[1], "") == "1"`,
	}, leaves...) {
		f.Add(src, "hub/", "web", ":1")
	}
	f.Fuzz(func(t *testing.T, src, before, value, after string) {
		syntax, diags := hclsyntax.ParseExpression([]byte(src), "test", hcl.InitialPos)
		if diags.HasErrors() {
			return
		}
		condition, diags := dialect.Condition(syntax)
		if diags.HasErrors() || dialect.Vet(syntax, cty.Bool).HasErrors() {
			return
		}
		text := before + value + after
		if strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '$' || r == '%' }) {
			return // only plain text is its own result
		}
		compiled, err := onTask(text, condition.Decide)
		if err != nil {
			return
		}
		whole, _ := dialect.compile(syntax, false)
		readsOptions := strings.Contains(src, "config") // those are converted first, as by a driver
		if plain, err := onTask(text, whole.holds); err == nil && plain != compiled && !readsOptions {
			t.Errorf("compiled %t, in HCL %t", compiled, plain)
		}
		readsAsWritten := strings.Contains(src, "as_written") || strings.Contains(src, "${")
		if early, err := onTask(before+"${meta.x}"+after, condition.Decide); err == nil && early != compiled && !readsAsWritten {
			t.Errorf("certainly %t before the node is known, but %t on one", early, compiled)
		}
	})
}
