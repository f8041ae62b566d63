// Package suggest owns the "did you mean" in admission's messages.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Closest returns a sentence, with a space before it, that offers the known
// name most like a mistyped one. It is empty if none is close.
func Closest(typed string, known []string) string {
	typed = strings.ToLower(typed)
	best, limit := "", min(3, 1+len(typed)/2)
	for _, name := range known {
		if gap := len(typed) - len(name); gap >= limit || -gap >= limit {
			continue // too far apart to be worth measuring
		}
		if distance := levenshtein.Distance(typed, strings.ToLower(name), nil); distance < limit {
			best, limit = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}
