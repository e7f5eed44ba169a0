package workspace

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"dojo/internal/git"
	"dojo/internal/inventory"
)

// dependencies is what is known about the output of the kept installs.
type dependencies struct {
	// Reusable says that it can serve another item, in another folder.
	Reusable bool
	// BuiltFrom is set where the install's scripts built something, which is then right for that tree alone.
	BuiltFrom git.Tree
	// Launchers lists the scripts that name the task's Folder, and are right in another once they name that.
	Launchers []string
	Folder    string
	// Notes has the content of pnpm's state files as installed. They name the Folder too, and any `pnpm run` may
	// write them again, so they are put back where other changes would call for a new install.
	Notes map[string]string
}

// keeps reports whether a path is or lies in a folder of dependencies.
func (w *Worktree) keeps(name string) bool {
	return slices.Contains(strings.Split(name, "/"), "node_modules") ||
		slices.ContainsFunc(w.Repo.Setup.Keep, func(keep string) bool {
			return doublestar.MatchUnvalidated(path.Join(escape(w.top()), keep, "**"), name)
		})
}

// hasDependencies reports whether the kept installs, which are setup's first group, have run here.
func (w *Worktree) hasDependencies() bool { return w.state.Setup[0] != "" }

// isDependencies reports a folder of dependencies that setup made. Nothing in it is ever part of a change.
func (w *Worktree) isDependencies(f inventory.File) bool { return f.Tag == kept && w.keeps(f.Path) }

func (w *Worktree) inDependencies(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if f, known := w.files.Find(name); known {
			return w.isDependencies(f)
		}
	}
	return false
}

// judge decides whether what the kept installs just made can serve the next item. It returns why not, or "".
func (w *Worktree) judge(made inventory.Difference) (reason string) {
	found := dependencies{Folder: w.taskFolder(), Notes: map[string]string{}}
	if i := slices.IndexFunc(made.Changed, func(f inventory.File) bool { return f.Tag == included }); i >= 0 {
		reason = "the install changed " + made.Changed[i].Path
	}
	buffer := make([]byte, 64<<10)
	w.files.Visit("", func(f inventory.File) bool {
		switch {
		case f.Tag != kept || f.Folder:
		case !w.keeps(f.Path) && !strings.Contains("/"+f.Path, "/.yarn/"):
			if reason = "the install also made " + f.Path + ", which is not in `keep`"; w.plan.scripted {
				found.BuiltFrom = w.state.Tree
			}
		case strings.HasPrefix(path.Base(f.Path), ".pnpm-workspace-state"):
			if content, err := os.ReadFile(w.path(f.Path)); err == nil {
				found.Notes[f.Path] = string(content)
			}
		case reason != "" || !w.namesItsFolder(f, buffer):
		case !f.Link && strings.Contains("/"+f.Path, "/node_modules/.bin/"):
			found.Launchers = append(found.Launchers, f.Path)
		default:
			reason = f.Path + " is tied to its folder"
		}
		return true
	})
	found.Reusable = reason == ""
	w.state.Kept = found
	return reason
}

// namesItsFolder looks for the task's folder in a link or a text file. Compiled files have it only for debuggers.
func (w *Worktree) namesItsFolder(f inventory.File, buffer []byte) bool {
	folder := []byte(w.taskFolder())
	switch name := path.Base(f.Path); {
	case name == "pyvenv.cfg":
		return true
	case f.Link:
		target, _ := os.Readlink(w.path(f.Path))
		return strings.HasPrefix(target, string(folder))
	case slices.Contains([]string{".d", ".mk", ".gypi", ".Makefile", ".log"}, path.Ext(name)) || name == "Makefile":
		return false // what a native module's build leaves behind
	case f.Size < int64(len(folder)):
		return false
	}
	file, err := os.Open(w.path(f.Path))
	if err != nil {
		return false
	}
	defer file.Close()
	for at := int64(0); ; at += int64(len(buffer) - len(folder)) {
		n, err := io.ReadFull(io.NewSectionReader(file, at, f.Size-at), buffer)
		if bytes.IndexByte(buffer[:n], 0) >= 0 {
			return false
		}
		if found := bytes.Contains(buffer[:n], folder); found || err != nil {
			return found
		}
	}
}

// relocate makes reused dependencies name the folder that they are now in, and puts back their notes.
func (w *Worktree) relocate() error {
	deps, folder := &w.state.Kept, w.taskFolder()
	var names []string
	if deps.Folder != folder {
		names = slices.Clone(deps.Launchers)
	}
	for name := range deps.Notes {
		if _, intact := w.files.Find(name); !intact || deps.Folder != folder {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return w.change(func() error {
		for _, name := range names {
			content, isNote := deps.Notes[name]
			if !isNote {
				script, err := os.ReadFile(w.path(name))
				if content = string(script); err != nil {
					return err
				}
			}
			if content = strings.ReplaceAll(content, deps.Folder, folder); isNote {
				deps.Notes[name] = content
			}
			if err := os.WriteFile(w.path(name), []byte(content), 0o666); err != nil {
				return err
			}
		}
		deps.Folder = folder
		_, err := w.files.Absorb(w.Root, kept, names)
		return err
	})
}

// taskFolder holds all of the task's worktrees, or is the only one.
func (s Spec) taskFolder() string {
	if parent := filepath.Dir(s.Root); parent != s.Base {
		return parent
	}
	return s.Root
}
