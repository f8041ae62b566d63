package cli

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// examples formats command lines for the end of a command's Description.
func examples(lines ...string) string {
	return "Examples:\n  " + strings.Join(lines, "\n  ")
}

// suggestion offers the known word that a mistyped one most resembles.
func suggestion(typed string, known []string) string {
	best, least := "", 3
	for _, word := range known {
		if distance := levenshtein.Distance(typed, word, nil); distance < least {
			best, least = word, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
