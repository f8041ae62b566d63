package placement

import (
	"math"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// RescheduleAt says when work that failed at the given time is placed again,
// if ever. earlier lists its past reschedules, the oldest first.
func RescheduleAt(policy *nomad.ReschedulePolicy, earlier []time.Time, failed time.Time) (time.Time, bool) {
	if policy == nil {
		return time.Time{}, false
	}
	if !spec.Value(policy.Unlimited) {
		attempts := 0
		for _, at := range earlier {
			if failed.Sub(at) < spec.Value(policy.Interval) {
				attempts++
			}
		}
		if attempts >= spec.Value(policy.Attempts) {
			return time.Time{}, false
		}
	}
	return failed.Add(delayAfter(policy, earlier, failed)), true
}

// delayAfter replays the delays so far. They start over after a run that lasted
// longer than the longest delay.
func delayAfter(policy *nomad.ReschedulePolicy, earlier []time.Time, failed time.Time) time.Duration {
	const never = math.MaxInt64 / 4 // low enough to double
	base, ceiling := min(spec.Value(policy.Delay), never), min(spec.Value(policy.MaxDelay), never)
	if ceiling <= 0 {
		ceiling = never
	}
	previous, delay := time.Duration(0), base
	for i, started := range earlier {
		switch spec.Value(policy.DelayFunction) {
		case "exponential":
			delay = min(2*delay, ceiling)
		case "fibonacci":
			previous, delay = delay, min(previous+delay, ceiling)
		}
		ended := failed
		if i+1 < len(earlier) {
			ended = earlier[i+1].Add(-delay)
		}
		if ended.Sub(started) > ceiling {
			previous, delay = 0, base
		}
	}
	return delay
}

// remember adds a reschedule to a history, and drops what no longer bears on
// the attempts or the delay.
func remember(policy *nomad.ReschedulePolicy, earlier []time.Time, at time.Time) []time.Time {
	const growth = 32 // steps within which any practical delay reaches its ceiling
	keep := min(max(spec.Value(policy.Attempts), growth), len(earlier))
	return append(slices.Clone(earlier[len(earlier)-keep:]), at)
}
