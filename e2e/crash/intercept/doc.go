// Package intercept stops a dojo under test, and everything that it starts, before each step that changes a file or
// starts git. The test then lets the step happen, fails it, or does something else first.
//
// It uses seccomp's user notifications, so it needs Linux 5.19 and no privilege, and nothing of it is in dojo itself.
package intercept
