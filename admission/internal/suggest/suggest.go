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
		if len(typed) >= len(name)+limit {
			continue // too far apart, and typed may be of any length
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
