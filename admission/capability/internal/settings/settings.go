// Package settings owns what the catalogue's advertise blocks can read of a
// Nomad client: its variables and its functions.
package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/capability/internal/form"
	"github.com/tacit/tacit/admission/capability/internal/query"
)

// Client is what is known of one Nomad client.
type Client struct {
	Version  string
	Settings map[string]any // config.Client, as /v1/agent/self gives it
	Plugins  []Plugin

	// Accounts lists the users of the client's host. It is called only if a
	// setting denies some. Nil means that they cannot be known.
	Accounts func() ([]Account, error)
}

// Plugin is a driver plugin that a client configures or has installed.
type Plugin struct {
	Name    string         // of its plugin block, which is also that of its executable
	Program string         // the name under which the executable was built, if known
	Config  map[string]any // as written, without defaults; nil if it has no config block

	Version   string
	NoVersion error // why Version is empty
}

// Plugin finds the plugin of a driver, which is built in if it names no executable.
func (c Client) Plugin(executable, driver string) (Plugin, bool) {
	name := cmp.Or(executable, driver)
	i := slices.IndexFunc(c.Plugins, func(p Plugin) bool { return p.Name == name || p.Program == name })
	if i < 0 {
		return Plugin{}, false
	}
	return c.Plugins[i], true
}

// Scope returns what the advertise blocks of one driver can read.
func (c Client) Scope(driver string, plugin Plugin) *hcl.EvalContext {
	functions := query.Functions()
	functions["nomad_is"] = query.Define(cty.Bool, c.nomadIs, cty.String)
	functions["capabilities"] = query.Define(texts, capabilities, texts)
	functions["globbed"] = query.Define(texts, globbed, texts, texts)
	functions["permitted_users"] = query.Define(texts, func(args []cty.Value) (cty.Value, error) {
		users, err := c.permittedUsers(driver, args[0].AsString(), args[1].AsString())
		return list(users), err
	}, cty.String, cty.String)
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{
			"client": query.Value(c.Settings), "plugin": query.Value(unwrap(plugin.Config)), "options": query.Value(c.oldOptions(driver, plugin)),
		},
		Functions: functions,
	}
}

// oldOptions returns a driver's settings among the client's options. Nomad drops
// them all for a config block of the plugin, even an empty one.
func (c Client) oldOptions(driver string, plugin Plugin) map[string]any {
	all, _ := c.Settings["Options"].(map[string]any)
	own := map[string]any{}
	for name, value := range all {
		if plugin.Config == nil && strings.HasPrefix(name, driver+".") {
			own[name] = value
		}
	}
	return own
}

// unwrap makes an object of each block, which Nomad gives as a list of one.
func unwrap(config map[string]any) map[string]any {
	plain := make(map[string]any, len(config))
	for name, value := range config {
		if blocks, ok := value.([]any); ok && len(blocks) == 1 {
			if _, isBlock := blocks[0].(map[string]any); isBlock {
				value = blocks[0]
			}
		}
		if block, ok := value.(map[string]any); ok {
			value = unwrap(block)
		}
		plain[name] = value
	}
	return plain
}

// Vet finds unknown variables and functions, which try would hide.
func Vet(expr hcl.Expression) (diags hcl.Diagnostics) {
	scope := Client{}.Scope("", Plugin{})
	refuse := func(at hcl.Range, summary, detail string) {
		diags = append(diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at})
	}
	for _, traversal := range expr.Variables() {
		if _, known := scope.Variables[traversal.RootName()]; !known {
			refuse(traversal.SourceRange(), "Unknown variable", fmt.Sprintf("An advertise block can read plugin, options and client, and not %q.", traversal.RootName()))
		}
	}
	if root, ok := expr.(hclsyntax.Node); ok {
		_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
				if _, known := scope.Functions[call.Name]; !known {
					refuse(call.NameRange, "Unknown function", fmt.Sprintf("There is no function %q.", call.Name))
				}
			}
			return nil
		})
	}
	return diags
}

var texts = cty.List(cty.String)

func list(members []string) cty.Value {
	if len(members) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	return cty.ListVal(query.Value(members).AsValueSlice())
}

// members is the reverse of list. It drops nulls.
func members(list cty.Value) (texts []string) {
	for _, member := range list.AsValueSlice() {
		if !member.IsNull() {
			texts = append(texts, member.AsString())
		}
	}
	return texts
}

func (c Client) nomadIs(args []cty.Value) (cty.Value, error) {
	wanted, err := version.NewConstraint(args[0].AsString())
	if err != nil {
		return cty.False, err
	}
	have, err := version.NewVersion(c.Version)
	if err != nil {
		return cty.False, fmt.Errorf("the client's version: %w", err)
	}
	return cty.BoolVal(wanted.Check(have.Core())), nil
}

// globbed returns the names that some pattern covers. Only "*" is special.
func globbed(args []cty.Value) (cty.Value, error) {
	var patterns []string
	for _, pattern := range members(args[1]) {
		patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*"))
	}
	covers, err := regexp.Compile("^(" + strings.Join(patterns, "|") + ")$")
	if err != nil {
		return cty.NilVal, err
	}
	return list(slices.DeleteFunc(members(args[0]), func(name string) bool { return !covers.MatchString(name) })), nil
}

// capabilities normalises names, and spells out "all".
func capabilities(args []cty.Value) (cty.Value, error) {
	var names []string
	for _, written := range members(args[0]) {
		if name := form.Capability(written); name == "all" {
			return list(append([]string{name}, form.Capabilities...)), nil
		} else if name != "" {
			names = append(names, name)
		}
	}
	return list(names), nil
}
