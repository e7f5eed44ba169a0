package workspace

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/inventory"
)

// includedFiles lists the ignored files of the user's checkout that its .worktreeinclude asks for.
func (w *Worktree) includedFiles() ([]string, error) {
	if !exists(filepath.Join(w.Repo.Path, ".worktreeinclude")) && !exists(filepath.Join(w.Git.Root, ".worktreeinclude")) {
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
		if !isIgnored && !inIgnoredFolder || w.keeps(name) {
			return true
		}
		info, err := os.Stat(filepath.Join(w.Git.Root, name))
		return err != nil || !info.Mode().IsRegular() // a broken link or a socket has no content to copy
	}), err
}

// include copies those files in. They are copies, so that nothing done to them reaches the user's.
func (w *Worktree) include() error {
	if len(w.state.Copies) > 0 && len(w.copies()) == len(w.state.Copies) {
		return nil
	}
	names, err := w.includedFiles()
	if err != nil || len(names) == 0 {
		return err
	}
	w.plan = plan{}
	return w.change(func() error {
		root, err := os.OpenRoot(w.Root)
		if err != nil {
			return err
		}
		defer root.Close()
		copies := w.copies()
		w.state.Copies = nil
		for _, f := range copies {
			w.state.Copies = append(w.state.Copies, f.Path)
		}
		for _, name := range names {
			if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
				continue // the tree has something there, or a file or a link on the way
			}
			if err := copyInto(root, filepath.Join(w.Git.Root, name), name); err != nil {
				return err
			}
			w.state.Copies = append(w.state.Copies, name)
		}
		// The folders are not tagged: they go with their last file, and may yet get tracked ones.
		_, err = w.files.Absorb(w.Root, tracked, names)
		for _, name := range w.state.Copies {
			w.files.Retag(name, included)
		}
		return err
	})
}

func copyInto(root *os.Root, source, name string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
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

func (w *Worktree) isCopy(name string) bool {
	f, _ := w.files.Find(name)
	return f.Tag == included
}

// copies lists the included files that are still there.
func (w *Worktree) copies() []inventory.File {
	var files []inventory.File
	for _, name := range w.state.Copies {
		if f, known := w.files.Find(name); known && f.Tag == included {
			files = append(files, f)
		}
	}
	return files
}
