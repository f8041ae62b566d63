package templates

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Text is a template's data with its delimiters, which may be empty.
type Text struct{ Data, Left, Right string }

// Of returns the text of a template block.
func Of(t *nomad.Template) Text {
	return Text{Data: spec.Value(t.EmbeddedTmpl), Left: spec.Value(t.LeftDelim), Right: spec.Value(t.RightDelim)}
}

func (t Text) delimiters() (left, right string) { return cmp.Or(t.Left, "{{"), cmp.Or(t.Right, "}}") }

// elseWith stands among the functions for syntax that only some clients have.
const elseWith = "else-with"

// Words yields the tokens of the template's actions, without parsing it. A
// function's name is one of them; a word in plain text, a string or a comment is
// not. The keywords "else with" also yield elseWith.
func (t Text) Words() iter.Seq[string] {
	left, right := t.delimiters()
	return func(yield func(string) bool) {
		for text := t.Data; text != ""; {
			_, text, _ = strings.Cut(text, left)
			for previous := ""; text != "" && !strings.HasPrefix(text, right); {
				var word string
				if word, text = nextWord(text); strings.TrimSpace(word) == "" {
					continue
				}
				if !yield(word) || previous == "else" && word == "with" && !yield(elseWith) {
					return
				}
				previous = word
			}
			text = strings.TrimPrefix(text, right)
		}
	}
}

// MayCall reports whether the template calls a function that is wanted. Where a
// delimiter could be part of a token, as "-" or "$$" can, only a parser finds the
// end of an action. Then any function's name in the text counts.
func (t Text) MayCall(wanted func(name string) bool) bool {
	for word := range t.Words() {
		if wanted(word) {
			return true
		}
	}
	return strings.Trim(t.Left+t.Right, "{}[]<>()%#@!~^&|?;") != "" &&
		slices.ContainsFunc(Names(), func(name string) bool { return wanted(name) && strings.Contains(t.Data, name) })
}

// nextWord cuts a comment, a string, a name or one other byte from the inside of
// an action. A field or a variable keeps its leading "." or "$".
func nextWord(text string) (word, rest string) {
	if strings.HasPrefix(text, "/*") {
		_, rest, _ = strings.Cut(text, "*/")
		return "/*", rest
	}
	if quote := text[0]; quote == '"' || quote == '`' || quote == '\'' {
		for i := 1; i < len(text); i++ {
			if text[i] == quote {
				return text[:1], text[i+1:]
			}
			if text[i] == '\\' && quote != '`' {
				i++
			}
		}
		return text[:1], ""
	}
	isPath := text[0] == '.' || text[0] == '$' // a function's name ends at a dot, as in sprig_now.Year
	end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && (!isPath || r != '.' && r != '$')
	})
	if end < 0 {
		return text, ""
	}
	return text[:max(end, 1)], text[max(end, 1):]
}

// Cost is in proportion to the work and the memory that inspecting the text
// takes: a unit for each token of an action, and for each line of an env template.
func (t Text) Cost(env bool) (cost int) {
	for word := range t.Words() {
		cost += 1 + strings.Count(word, ".") + strings.Count(word, "$")
	}
	if env {
		cost += strings.Count(t.Data, "\n")
	}
	return cost
}
