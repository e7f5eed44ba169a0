// Package testbed builds throwaway projects on real git, runs dojo in them, and looks at what it did.
//
// A test package hands its TestMain to [Main]. A test then calls [New]:
//
//	bed := testbed.New(t, "api", "web")
//	bed.Agent(`echo fixed > ../api/src/main.txt`)
//	bed.Run(testbed.ItemID).Exits(0)
//	bed.WantLanded(testbed.ItemID, "api", "project")
//
// Paths are slash paths from the bed's root, which holds a folder for each repository and is $BED in scripts.
// The scripts of agents, checks and hooks can use the functions in files/lib.sh, and $DOJO_PID.
package testbed

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

//go:embed files
var files embed.FS

// T is the part of testing.TB that a bed needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Bed is a folder with a home of its own and any number of repositories. Its methods fail the test on any error.
type Bed struct {
	T    T
	Root string
	// Env is the whole environment of every process. To override a variable, append it.
	Env []string
	// Binary is the dojo under test.
	Binary string
	// Repos is in landing order: the products, then "project".
	Repos []string
}

// New returns a bed with a project, its products and the open item [ItemID].
func New(t T, products ...string) *Bed {
	t.Helper()
	b := Empty(t)
	b.Project(products...)
	return b
}

// Empty returns a bed with no repository yet.
func Empty(t T) *Bed {
	t.Helper()
	root, err := os.MkdirTemp("", "dojo-bed-")
	if err != nil {
		t.Fatalf("make bed: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	return At(t, root)
}

// At makes a bed of an existing folder. Files that are already there win over the bed's defaults.
func At(t T, root string) *Bed {
	t.Helper()
	b := &Bed{T: t, Binary: os.Getenv(binaryVariable)}
	root, err := filepath.EvalSymlinks(root)
	b.must(err)
	b.Root = root
	b.Env = []string{
		"BED=" + root, "HOME=" + b.Path("home"), "TMPDIR=" + b.Path("tmp"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1",
		"PATH=" + b.Path("bin") + ":" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(root),
		// By default a program built with -race sleeps for a second as it exits.
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
	if dir := os.Getenv("GOCOVERDIR"); dir != "" {
		b.Env = append(b.Env, "GOCOVERDIR="+dir)
	}
	b.must(os.MkdirAll(b.Path("tmp"), 0o755))
	b.offer("home/.gitconfig", b.embedded("gitconfig"))
	b.offer("lib.sh", b.embedded("lib.sh"))
	t.Cleanup(b.KillAll)
	return b
}

// Path returns the absolute form of a path in the bed.
func (b *Bed) Path(path string) string { return filepath.Join(b.Root, path) }

// Write creates or replaces a file, and the folders above it.
func (b *Bed) Write(path, text string) {
	b.T.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.Path(path)), 0o755))
	b.must(os.WriteFile(b.Path(path), []byte(text), 0o644))
}

// Script writes an executable shell script that has the functions of lib.sh. The folder bin is first on the PATH.
func (b *Bed) Script(path, script string) {
	b.T.Helper()
	// A child that a parallel test forks could inherit the open file, which then cannot be executed (ETXTBSY).
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	b.Write(path, "#!/bin/sh\n. \"$BED/lib.sh\"\n"+script+"\n")
	b.must(os.Chmod(b.Path(path), 0o755))
}

// Read returns a file's text.
func (b *Bed) Read(path string) string {
	b.T.Helper()
	data, err := os.ReadFile(b.Path(path))
	b.must(err)
	return string(data)
}

// Exists reports whether there is a file, folder or link at the path.
func (b *Bed) Exists(path string) bool {
	_, err := os.Lstat(b.Path(path))
	return err == nil
}

// Command returns a program, not yet started, with the bed's environment and dir as its working folder.
func (b *Bed) Command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = b.Path(dir), b.Env
	return cmd
}

// Git runs git in a repository and returns its output without the last line end.
func (b *Bed) Git(repo string, args ...string) string {
	b.T.Helper()
	return b.output(b.Command(repo, "git", args...))
}

// Shell runs a script in the bed's root, with the functions of lib.sh, and returns its output like Git.
func (b *Bed) Shell(script string) string {
	b.T.Helper()
	return b.output(b.Command(".", "sh", "-ec", ". \"$BED/lib.sh\"\n"+script))
}

// Commit commits everything in a repository as its user would, but past any hooks that the test has set up.
func (b *Bed) Commit(repo, subject string) {
	b.T.Helper()
	b.commit(repo, subject, ".")
}

func (b *Bed) commit(repo, subject string, paths ...string) {
	b.T.Helper()
	b.Git(repo, append([]string{"add", "--"}, paths...)...)
	b.Git(repo, append([]string{"-c", "core.hooksPath=" + os.DevNull, "commit", "-qm", subject, "--"}, paths...)...)
}

func (b *Bed) output(cmd *exec.Cmd) string {
	b.T.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.T.Fatalf("%s in %s: %v\n%s%s", strings.Join(cmd.Args, " "), cmd.Dir, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// offer writes a default, unless the test has brought its own file.
func (b *Bed) offer(path, text string) {
	b.T.Helper()
	if !b.Exists(path) {
		b.Write(path, text)
	}
}

func (b *Bed) embedded(name string) string {
	data, err := fs.ReadFile(files, "files/"+name)
	b.must(err)
	return string(data)
}

func (b *Bed) must(err error) {
	b.T.Helper()
	if err != nil {
		b.T.Fatalf("%v", err)
	}
}
