package capability

import "testing"

// Loading skips the deeper checks that an operator's file gets, so they run here.
func TestBuiltinFilesPassAsAnOperators(t *testing.T) {
	for _, folder := range []string{"builtin/rules", "builtin/drivers"} {
		for _, path := range embedded(folder) {
			body := parse(path)
			_, unread := body.Content(Schema)
			_, faults := Builtin().Extend(body)
			for _, d := range unread.Extend(faults) {
				t.Error(d)
			}
		}
	}
}

func TestBuiltinRulesHaveDistinctNames(t *testing.T) {
	seen := make(map[string]bool)
	for _, r := range Builtin().rules() {
		if seen[r.name] {
			t.Errorf("two rules are named %s", r.name)
		}
		seen[r.name] = true
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, folder := range []string{"builtin/rules", "builtin/drivers"} {
		for name, path := range embedded(folder) {
			b.Run(name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					load(path)
				}
			})
		}
	}
}
