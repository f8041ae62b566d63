package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tacit/tacit/cmd/tacit/internal/supervise"
)

const rawExecName = "raw_exec"

// rawExecConfig is a task's config for raw_exec.
type rawExecConfig struct {
	command, workDir string
	args, deniedEnv  []string
}

// rawExecOptions reads each option that the driver honours. It advertises these
// and no version of the whole, so work that sets another is placed elsewhere.
var rawExecOptions = map[string]func(*rawExecConfig, any) error{
	"command":        func(c *rawExecConfig, v any) (err error) { c.command, err = text(v); return err },
	"work_dir":       func(c *rawExecConfig, v any) (err error) { c.workDir, err = text(v); return err },
	"args":           func(c *rawExecConfig, v any) (err error) { c.args, err = texts(v); return err },
	"denied_envvars": func(c *rawExecConfig, v any) (err error) { c.deniedEnv, err = texts(v); return err },
}

// rawExec runs a command as the agent's own user, with no isolation.
type rawExec struct {
	hostEnv map[string]string
}

func (rawExec) fingerprint(context.Context) (abilities, error) {
	capabilities := map[string]string{"unlimited_memory": nomadRelease} // it limits no task's memory
	for option := range rawExecOptions {
		capabilities[option] = nomadRelease
	}
	return abilities{Capabilities: capabilities}, nil
}

func (d rawExec) order(t task) (supervise.Order, error) {
	config, err := readRawExecConfig(t.Config)
	if err != nil {
		return supervise.Order{}, err
	}
	env := maps.Clone(d.hostEnv)
	maps.Copy(env, t.Env)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return slices.ContainsFunc(config.deniedEnv, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // a malformed pattern is a plain name
			return matches || pattern == name
		})
	})
	order := supervise.Order{Args: append([]string{locate(config.command, t.Dir)}, config.args...), Env: environ(env), Dir: t.Dir}
	if config.workDir != "" {
		order.Dir = config.workDir
	}
	return order, nil
}

func readRawExecConfig(options map[string]any) (config rawExecConfig, err error) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		read, known := rawExecOptions[name]
		if !known {
			return config, fmt.Errorf("config.%s is not an option of this agent's %s", name, rawExecName)
		}
		if err := read(&config, options[name]); err != nil {
			return config, fmt.Errorf("config.%s %w", name, err)
		}
	}
	switch {
	case config.command == "":
		return config, errors.New("config.command is empty")
	case config.workDir != "" && !filepath.IsAbs(config.workDir):
		return config, fmt.Errorf("config.work_dir is %q, and must be an absolute path", config.workDir)
	}
	return config, nil
}

// locate prefers a program in the task's folders to one in PATH, as Nomad does.
func locate(command, taskDir string) string {
	if !filepath.IsAbs(command) {
		for _, candidate := range []string{filepath.Join(taskDir, "local", command), filepath.Join(taskDir, command)} {
			if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
				return candidate
			}
		}
	}
	return command
}

// text converts a value as HCL does.
func text(value any) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string:
		return v, nil
	case bool:
		return strconv.FormatBool(v), nil
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	}
	return "", errors.New("must be a string")
}

func texts(value any) ([]string, error) {
	items, isList := value.([]any)
	list := make([]string, len(items))
	var err error
	for i := 0; i < len(items) && err == nil; i++ {
		list[i], err = text(items[i])
	}
	if err != nil || !isList && value != nil {
		return nil, errors.New("must be a list of strings")
	}
	return list, nil
}
