// Package crash breaks dojo at one step after another, and checks that the same command then finishes the work.
//
// Each story is first played whole, to list its steps: every start of git, and every change to a file by dojo, git, a
// hook or an agent. A point is one fault at one step. A seeded sample of the points runs, each in a bed of its own:
//
//	CRASH_POINTS=2000  the size of the sample, or "all"
//	CRASH_SEED=7       another sample
//	CRASH_TMPFS=1      also fill a real disk; for a mount namespace of the test's own (unshare -Urm)
//
// To repeat one point, give its name to -run, with CRASH_POINTS=all.
package crash
