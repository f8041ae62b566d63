//go:build e2e

package fates_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// part is one feature of a job. In testdata/parts its header gives its name, its
// driver and perhaps the word "fixed". Its text is jobspec under the headings
// [job], [group], [task] and [config]. «a¦b» is a choice, and the first of every
// choice makes a job that runs.
type part struct {
	name, driver, text string

	// fixed forbids mutants: they could reach another host, or run another program.
	fixed bool
}

func readParts(t testing.TB) (parts []part) {
	files, _ := filepath.Glob("testdata/parts/*.txt")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.Files {
			words := strings.Fields(f.Name)
			text := strings.ReplaceAll(string(f.Data), "\n¦", "¦")
			parts = append(parts, part{name: words[0], driver: words[1], text: text, fixed: slices.Contains(words, "fixed")})
		}
	}
	return parts
}

var choice = regexp.MustCompile(`«[^»]*»`)

func options(choice string) []string { return strings.Split(strings.Trim(choice, "«»"), "¦") }

// variants returns the text with every combination of its choices.
func variants(text string) (all []string) {
	first := choice.FindString(text)
	if first == "" {
		return []string{text}
	}
	for _, option := range options(first) {
		all = append(all, variants(strings.Replace(text, first, option, 1))...)
	}
	return all
}

func (p part) sound() string {
	return choice.ReplaceAllStringFunc(p.text, func(c string) string { return options(c)[0] })
}

// sweep returns a job for each variant of each part.
func sweep(parts []part) (trials []trial) {
	for _, p := range parts {
		for i, text := range variants(p.text) {
			trials = append(trials, trial{name: fmt.Sprintf("%s-%d", p.name, i), jobspec: assemble(p.driver, text)})
		}
	}
	return trials
}

// sample returns jobs that each join a variant of one part, in half of them
// mutated, with up to two sound parts.
func sample(parts []part, seed uint64, n int) (trials []trial) {
	r := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		main := pick(r, parts)
		texts := []string{pick(r, variants(main.text))}
		if !main.fixed && r.IntN(2) == 0 {
			texts[0] = mutate(r, pick(r, []string{texts[0], main.sound()}))
		}
		for range 2 {
			if other := pick(r, parts); other.driver == main.driver && !strings.HasPrefix(other.name, "room-") && !clash(other.sound(), texts) {
				texts = append(texts, other.sound())
			}
		}
		trials = append(trials, trial{name: fmt.Sprintf("seed%d-%d-%s", seed, i, main.name), jobspec: assemble(main.driver, texts...)})
	}
	return trials
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

var outerSetting = regexp.MustCompile(`(?m)^\w+`)

// clash reports whether a part sets what another does.
func clash(text string, others []string) bool {
	taken := outerSetting.FindAllString(strings.Join(others, "\n"), -1)
	return slices.ContainsFunc(outerSetting.FindAllString(text, -1), func(name string) bool { return slices.Contains(taken, name) })
}

var (
	quoted = regexp.MustCompile(`"(?:[^"\\\n]|\\.)+"`)
	token  = regexp.MustCompile(`\\.|\w+|.`)
)

// mutate makes a slip of the hand in one of the text's strings.
func mutate(r *rand.Rand, text string) string {
	spans := quoted.FindAllStringIndex(text, -1)
	if len(spans) == 0 {
		return text
	}
	span := slices.MaxFunc([][]int{pick(r, spans), pick(r, spans)}, func(a, b []int) int { return cmp.Compare(a[1]-a[0], b[1]-b[0]) })
	tokens := token.FindAllString(text[span[0]+1:span[1]-1], -1)
	i := r.IntN(len(tokens))
	word := tokens[i]
	tokens[i] = pick(r, []string{
		"", word + word, word[:len(word)-1], strings.ToUpper(word), strings.ToLower(word), word + " ", pick(r, tokens),
		word + pick(r, []string{"s", "-", ".", ":", "_", "=", "/", `\"`, `\n`, "1"}),
	})
	return text[:span[0]+1] + strings.Join(tokens, "") + text[span[1]-1:]
}

// assemble makes a job of one task, of type batch unless a part says otherwise.
func assemble(driver string, texts ...string) string {
	bodies, heading := make(map[string]string), ""
	for line := range strings.Lines(strings.Join(texts, "")) {
		if name := strings.TrimSpace(line); slices.Contains([]string{"[job]", "[group]", "[task]", "[config]"}, name) {
			heading = name
		} else if name != "" {
			bodies[heading] += line
		}
	}
	defaults := map[string]string{"image": `"example/app:1"`}
	if driver == "raw_exec" {
		defaults = map[string]string{"command": `"/bin/true"`}
		if !strings.Contains(bodies["[config]"], "args") && !strings.Contains(bodies["[config]"], "command") {
			defaults = map[string]string{"command": `"/bin/sleep"`, "args": `["0.5"]`} // long enough to register services
		}
	}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if !slices.Contains(outerSetting.FindAllString(bodies["[config]"], -1), name) {
			bodies["[config]"] += name + " = " + defaults[name] + "\n"
		}
	}
	if !strings.Contains(bodies["[job]"], "type") {
		bodies["[job]"] += "type = \"batch\"\n"
	}
	return fmt.Sprintf("job \"j\" {\n%sgroup \"g\" {\n%stask \"t\" {\ndriver = %q\n%sconfig {\n%s}\n}\n}\n}\n",
		bodies["[job]"], bodies["[group]"], driver, bodies["[task]"], bodies["[config]"])
}
