package placement

import (
	"math"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// rescheduleAt says when work that failed at the given time is placed again,
// if ever. earlier lists when its forerunners failed, the oldest first.
//
// It replays the delays so far, which start over after a run that lasted longer
// than the longest delay.
func rescheduleAt(policy *nomad.ReschedulePolicy, earlier []time.Time, failed time.Time) (time.Time, bool) {
	const never = math.MaxInt64 / 4 // low enough to double
	p := spec.Value(policy)
	base, ceiling := min(spec.Value(p.Delay), never), min(spec.Value(p.MaxDelay), never)
	if ceiling <= 0 {
		ceiling = never
	}
	attempts, previous, delay := 0, time.Duration(0), base
	for i, at := range earlier {
		started, ended := at.Add(delay), failed
		if i+1 < len(earlier) {
			ended = earlier[i+1]
		}
		if failed.Sub(started) < spec.Value(p.Interval) {
			attempts++
		}
		switch function := spec.Value(p.DelayFunction); {
		case ended.Sub(started) > ceiling:
			previous, delay = 0, base
		case function == "exponential":
			delay = min(2*delay, ceiling)
		case function == "fibonacci":
			previous, delay = delay, min(previous+delay, ceiling)
		}
	}
	return failed.Add(delay), spec.Value(p.Unlimited) || attempts < spec.Value(p.Attempts)
}

// remember adds a failure to a history, and drops what no longer bears on
// the attempts or the delay.
func remember(policy *nomad.ReschedulePolicy, earlier []time.Time, at time.Time) []time.Time {
	const growth = 32 // steps within which any practical delay reaches its ceiling
	keep := min(max(spec.Value(policy.Attempts), growth), len(earlier))
	return append(slices.Clone(earlier[len(earlier)-keep:]), at)
}
