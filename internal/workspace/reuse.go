package workspace

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"dojo/internal/inventory"
	"dojo/internal/proc"
)

// keys returns, for each group of setup, a digest of all that its result depends on. An empty group's key is "".
func (s *setup) keys() (keys [3]string, err error) {
	for group, steps := range s.groups {
		if len(steps) == 0 {
			continue
		}
		sum := sha256.New()
		for _, st := range steps {
			if err := s.describe(sum, st); err != nil {
				return keys, err
			}
		}
		keys[group] = fmt.Sprintf("%x", sum.Sum(nil))
	}
	if s.Git.HasHook("post-checkout") {
		keys[1] += "+post-checkout"
	}
	if s.mayBuild() {
		keys[2] = "build " + s.Sources
	}
	return keys, nil
}

func (w *Worktree) describe(to io.Writer, st step) error {
	fmt.Fprintf(to, "%q %q %q\n", st.argv, st.dir, w.Repo.Setup.Keep)
	// Another version of the tools makes other files, native modules above all.
	for _, program := range []string{st.argv[0], "node"} {
		if file, found := proc.Locate(program); found {
			if info, err := os.Stat(file); err == nil {
				fmt.Fprintln(to, file, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	var patterns []string
	for _, input := range st.inputs {
		patterns = append(patterns, path.Join(escape(st.dir), input))
	}
	for _, input := range w.Repo.Setup.LockFiles {
		patterns = append(patterns, path.Join(escape(w.top()), input))
	}
	var err error
	w.files.Visit("", func(f inventory.File) bool {
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, f.Path) }
		if err == nil && !f.Folder && f.Tag <= included && slices.ContainsFunc(patterns, matches) {
			var content []byte
			if content, err = os.ReadFile(w.path(f.Path)); os.IsNotExist(err) {
				err = nil // a link that leads nowhere
			}
			fmt.Fprintf(to, "%q %x\n", f.Path, sha256.Sum256(content))
		}
		return f.Tag <= included
	})
	return err
}

func escape(literal string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(literal)
}

// whyNotReusable returns "" if what an install just made would be just as right for another item, in another folder.
func (w *Worktree) whyNotReusable(made inventory.Difference) string {
	for _, f := range made.Added {
		if !w.keeps(f.Path) {
			return "the install also made " + f.Path + ", which is not in `keep`"
		}
	}
	reason := ""
	w.files.Visit("", func(f inventory.File) bool {
		if reason == "" && f.Tag == kept && !f.Folder && w.namesItsFolder(f) {
			reason = f.Path + " is tied to its folder"
		}
		return reason == ""
	})
	return reason
}

// namesItsFolder looks where package managers put absolute paths: in launchers, links and Python's path files.
func (w *Worktree) namesItsFolder(f inventory.File) bool {
	dir, name := path.Split(f.Path)
	if name == "pyvenv.cfg" {
		return true
	}
	if f.Link {
		target, _ := os.Readlink(w.path(f.Path))
		return strings.HasPrefix(target, w.Base+string(filepath.Separator))
	}
	if parent := path.Base(dir); parent != "bin" && parent != ".bin" && path.Ext(name) != ".pth" {
		return false
	}
	file, err := os.Open(w.path(f.Path))
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return bytes.Contains(start, []byte(w.Root))
}

// recipe is a digest of the settings that decide what a checkout of a tree looks like.
func (w *Worktree) recipe() string {
	sum := sha256.New()
	for _, s := range w.Git.Config {
		if section, _, _ := strings.Cut(s.Key, "."); s.Scope == "worktree" || section == "core" || section == "filter" {
			fmt.Fprintf(sum, "%q %q\n", s.Key, s.Value)
		}
	}
	for _, file := range []string{filepath.Join(w.Git.Common, "info", "attributes"), w.checkout.ConfigFile()} {
		content, _ := os.ReadFile(file) // most repositories have neither
		fmt.Fprintf(sum, "%q\n", content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
