package workspace

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/inventory"
)

// includedFiles lists the ignored files of the user's checkout that its .worktreeinclude asks for.
func (w *Worktree) includedFiles() ([]string, error) {
	list := filepath.Join(w.Repo.Path, ".worktreeinclude")
	if !exists(list) {
		return nil, nil
	}
	checkout := w.Git.Git()
	wanted, err := checkout.List("ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.worktreeinclude")
	if err != nil || len(wanted) == 0 {
		return nil, err
	}
	ignored, err := checkout.List("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	slices.Sort(ignored)
	return slices.DeleteFunc(wanted, func(name string) bool {
		inIgnoredFolder := slices.ContainsFunc(ignored, func(dir string) bool { return strings.HasSuffix(dir, "/") && strings.HasPrefix(name, dir) })
		_, isIgnored := slices.BinarySearch(ignored, name)
		return !isIgnored && !inIgnoredFolder || w.keeps(name)
	}), err
}

// include copies those files in. They are copies, so that nothing done to them reaches the user's.
func (w *Worktree) include() error {
	if w.state.Included {
		return nil
	}
	names, err := w.includedFiles()
	if err != nil || len(names) == 0 {
		return err
	}
	return w.change(func() error {
		root, err := os.OpenRoot(w.Root)
		if err != nil {
			return err
		}
		defer root.Close()
		for _, name := range names {
			if !exists(w.path(name)) {
				if err := copyInto(root, filepath.Join(w.Git.Root, name), name); err != nil {
					return err
				}
			}
		}
		w.state.Included = true
		_, err = w.files.Absorb(w.Root, included, names)
		return err
	})
}

func copyInto(root *os.Root, source, name string) error {
	info, err := os.Stat(source)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // a broken link or a socket has no content to copy
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return cmp.Or(err, to.Close())
}

// includedInInventory lists the copies, so that they can be removed.
func (w *Worktree) includedInInventory() []inventory.File {
	var files []inventory.File
	if w.state.Included {
		w.files.Visit("", func(f inventory.File) bool {
			if f.Tag == included {
				files = append(files, f)
			}
			return f.Tag == tracked
		})
	}
	return files
}
