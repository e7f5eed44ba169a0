package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/inventory"
)

// state is what the inventory is an inventory of.
type state struct {
	Tree git.Tree
	// Recipe stands for the settings that decided how files are checked out. It is empty once an inventory has been
	// lost: nobody knows what else happened to such a worktree, so it is never reused.
	Recipe string
	// TopMode is the permissions of the top folder, which the inventory leaves out.
	TopMode fs.FileMode
	// IndexStamp tells whether dojo's index was written over in place.
	IndexStamp string
	Submodules []string
	// Copies lists the included files.
	Copies []string
	// Setup has the key of each group of steps whose output is intact.
	Setup [3]string
	Kept  dependencies
	// Entangled says that one group changed another's output, so that they can only be redone together.
	Entangled bool
	// Foreign says that a sibling's setup wrote here.
	Foreign bool
}

// recipe is a digest of the settings that decide what a checkout of a tree looks like.
func (w *Worktree) recipe() string {
	sum := sha256.New()
	for _, s := range w.Git.Config {
		if section, _, _ := strings.Cut(s.Key, "."); s.Scope == "worktree" || section == "core" || section == "filter" ||
			strings.HasPrefix(s.Key, "lfs.fetch") {
			fmt.Fprintf(sum, "%q %q\n", s.Key, s.Value)
		}
	}
	home := os.Getenv("HOME")
	global := cmp.Or(w.Git.Config.Get("core.attributesfile"), cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")+"/git/attributes")
	if rest, atHome := strings.CutPrefix(global, "~/"); atHome {
		global = filepath.Join(home, rest)
	}
	for _, file := range []string{filepath.Join(w.Git.Common, "info", "attributes"), global, w.checkout.ConfigFile()} {
		content, _ := os.ReadFile(file) // most repositories have none of them
		fmt.Fprintf(sum, "%q\n", content)
	}
	// This file has just been written, so it shows the umask, which cannot be read without setting it.
	if info, err := os.Stat(filepath.Join(w.checkout.GitDir, "gitdir")); err == nil {
		fmt.Fprintln(sum, info.Mode(), os.Getenv("GIT_LFS_SKIP_SMUDGE"))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// own returns the path of one of dojo's files for this worktree.
func (w *Worktree) own(name string) string { return filepath.Join(w.checkout.GitDir, "dojo-"+name) }

func (w *Worktree) indexStamp() string {
	info, err := os.Stat(w.own("index"))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// load reports whether there is an inventory to go by.
func (w *Worktree) load() bool {
	files, note, err := inventory.Load(w.own("inventory"))
	if err == nil && json.Unmarshal([]byte(note), &w.state) == nil {
		w.files = files
	}
	w.distrustIfStale()
	return w.files != nil
}

func (w *Worktree) distrustIfStale() {
	if w.files == nil || w.state.IndexStamp != w.indexStamp() {
		w.files, w.state = nil, state{}
	}
}

// change runs work, which rewrites the worktree. If it fails or dojo dies, no inventory is left to mislead anyone.
func (w *Worktree) change(work func() error) error {
	w.last = nil
	err := os.RemoveAll(w.own("inventory"))
	if err == nil {
		err = work()
	}
	if err == nil {
		err = w.publishIndex()
	}
	if err != nil {
		w.files, w.state, w.pristine = nil, state{}, false
		return err
	}
	w.state.IndexStamp = w.indexStamp()
	note, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return w.files.Save(w.own("inventory"), string(note))
}

// publishIndex makes git's index a copy of dojo's, and drops all else that git has noted for the worktree, such as an
// unfinished merge. git replaces an index and never writes into it, so a link is as good as a copy.
func (w *Worktree) publishIndex() error {
	entries, err := os.ReadDir(w.checkout.GitDir)
	if err != nil {
		return err
	}
	stay := []string{"HEAD", "commondir", "gitdir", "locked", "config.worktree", "index", "dojo-index", "dojo-inventory"}
	if w.Git.Reftable() {
		stay = append(stay, "reftable", "refs")
	}
	for _, entry := range entries {
		if !slices.Contains(stay, entry.Name()) {
			if err := os.RemoveAll(filepath.Join(w.checkout.GitDir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if w.indexIsOurs() {
		return nil
	}
	if err := os.Link(w.own("index"), w.own("next")); err != nil {
		return err
	}
	return os.Rename(w.own("next"), w.checkout.IndexFile())
}

func (w *Worktree) indexIsOurs() bool {
	ours, err := os.Stat(w.own("index"))
	gits, gitErr := os.Stat(w.checkout.IndexFile())
	return err == nil && gitErr == nil && os.SameFile(ours, gits)
}
