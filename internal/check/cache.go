package check

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/lock"
	"dojo/internal/proc"
)

// freshGoTests returns a variable that keeps `go test` from repeating an earlier result, as it would even after a file
// that the test reads in a sibling repository has changed. GODEBUG is part of that cache's key and not of the build
// cache's, and unlike -count=1 it reaches a go that make starts without hiding the user's GOFLAGS.
func freshGoTests() string {
	return "GODEBUG=" + strings.TrimPrefix(os.Getenv("GODEBUG")+",dojocheck="+rand.Text(), ",")
}

// cargoCache returns the variables that give a Cargo check a target folder with its dependencies already compiled.
// Where anything is unusual or fails there are none, and the check builds from nothing.
func (r Request) cargoCache(ctx context.Context, cmd proc.Cmd) (env []string, release func()) {
	if r.Cache == "" || !isPlainCargo(cmd.Argv) {
		return nil, func() {}
	}
	for n := range max(r.Concurrency, 1) {
		dir := fmt.Sprint(r.Cache, "cargo-", n+1)
		held, err := lock.Try(dir + ".lock")
		if err != nil {
			continue
		}
		env = []string{"CARGO_TARGET_DIR=" + dir, "CARGO_BUILD_BUILD_DIR=" + dir}
		cmd.Env = slices.Concat(cmd.Env, env)
		// The link is for tests that look for a program under target/.
		link := filepath.Join(cmd.Dir, "target")
		if os.MkdirAll(dir, 0o777) == nil && forgetOwnCrates(ctx, cmd, dir, r.Worktree) == nil && os.Symlink(dir, link) == nil {
			return env, func() {
				_ = os.Remove(link) // or the next reset does
				held.Release()
			}
		}
		held.Release()
		break
	}
	return nil, func() {}
}

// isPlainCargo reports a build for this machine, with the usual profile, of the package in the check's folder.
func isPlainCargo(argv []string) bool {
	return len(argv) > 1 && argv[0] == "cargo" && hasAny(argv[1:2], "build", "check", "test", "clippy") &&
		!slices.ContainsFunc(argv, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return hasAny([]string{name}, "-r", "--release", "--profile", "--target", "--target-dir", "--manifest-path", "--config")
		})
}

// forgetOwnCrates leaves only what was compiled from a registry or a git revision, whose source never changes. Cargo
// judges all else by modification times, so it would take one task's build for another's.
func forgetOwnCrates(ctx context.Context, cmd proc.Cmd, target, worktree string) error {
	cargo := func(args ...string) ([]byte, error) {
		var out bytes.Buffer
		cmd.Argv, cmd.Stdout = append([]string{"cargo"}, args...), &out
		exit, err := proc.Supervise(ctx, cmd)
		if err == nil && !exit.OK() {
			err = fmt.Errorf("cargo %s: %s", args[0], exit)
		}
		return out.Bytes(), err
	}
	var metadata struct {
		Packages []struct {
			Name, Source string
			Manifest     string `json:"manifest_path"`
		}
	}
	out, err := cargo("metadata", "--format-version=1", "--all-features")
	if err := errors.Join(err, json.Unmarshal(out, &metadata)); err != nil {
		return err
	}
	clean := []string{"clean"}
	for _, p := range metadata.Packages {
		if p.Source == "" || strings.HasPrefix(p.Manifest, worktree+"/") {
			clean = append(clean, "--package", p.Name)
		}
	}
	_, err = cargo(clean...)
	// Programs are linked into place again; the rest is what tests have left.
	for _, dir := range []string{target, filepath.Join(target, "debug")} {
		entries, _ := os.ReadDir(dir) // empty before the first build
		for _, entry := range entries {
			if !hasAny([]string{entry.Name()}, "debug", "deps", "build", ".fingerprint", ".rustc_info.json", "CACHEDIR.TAG") {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}
