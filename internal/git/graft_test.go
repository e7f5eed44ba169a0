package git

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"syscall"
	"testing"

	"dojo/internal/testbed"
)

// shapes are paths that collide as files and folders, and that sort differently as either.
var shapes = []string{"a", "a.txt", "a-b", "a0", "a/b", "a/b/c", "a/b.d", "a/名前", "b/a", "b/c, d", "src", "src/main.txt", "long/x"}

func TestAmendAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			bed := testbed.Empty(t)
			bed.Shell("git init -q --object-format=" + format + " r; put r/src/main.txt first; git -C r add -A")
			repo, err := Open(bed.Path("r"))
			if err != nil {
				t.Fatal(err)
			}
			defer repo.Close()
			tree, random := Tree(bed.Git("r", "write-tree")), rand.New(rand.NewPCG(1, 2))
			for round := range 60 {
				for range 1 + random.IntN(4) {
					disturb(bed, shapes[random.IntN(len(shapes))], random.IntN(5), round)
				}
				bed.Git("r", "add", "-A")
				before := tree
				var gone []Delta
				var present []string
				for _, name := range shapes {
					if info, err := os.Lstat(bed.Path("r/" + name)); err == nil && !info.IsDir() {
						present = append(present, name)
					} else {
						gone = append(gone, Delta{Path: name})
					}
				}
				if tree, err = repo.Graft(tree, gone); err == nil {
					tree, err = repo.Amend(repo.Git(), bed.Path("index"), tree, present)
				}
				if err != nil {
					t.Fatal(err)
				}
				bed.Git("r", "fsck", "--strict", "--no-dangling", string(tree))
				if want := Tree(bed.Git("r", "write-tree")); tree != want {
					t.Fatalf("round %d, from %s:\n%s", round, before, bed.Git("r", "diff-tree", "-r", "-t", string(want), string(tree)))
				}
				deltas, err := repo.Diff(before, tree)
				want, _ := repo.Git().List("diff-tree", "-r", "-z", "--name-only", string(before), string(tree))
				if got := Paths(deltas); err != nil || !slices.Equal(got, want) {
					t.Fatalf("round %d: changed %q (%v), want %q", round, got, err, want)
				}
			}
		})
	}
}

// disturb removes what is at a path, or puts a file, a script or a link there.
func disturb(bed *testbed.Bed, name string, kind, round int) {
	file := bed.Path("r/" + name)
	if _ = os.RemoveAll(file); kind < 2 {
		return
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		_ = syscall.Unlink(bed.Path("r/" + dir))
	}
	bed.Write("r/"+name, fmt.Sprintln(round))
	switch kind {
	case 3:
		_ = os.Chmod(file, 0o755)
	case 4:
		_, _ = os.Remove(file), os.Symlink("nowhere", file)
	}
}

func TestAmendKeepsWhatDependsOnTheOldEntry(t *testing.T) {
	for _, count := range []int{1, maxArguments + 1} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			f := newFixture(t)
			var paths []string
			for n := range count {
				paths = append(paths, fmt.Sprint("windows/", n))
				f.Write("r/"+paths[n], "old\r\n")
			}
			f.Shell(`cd r; chmod +x windows/*; git add -A; put .gitattributes "* text=auto"; git add .gitattributes; git commit -qm CRLF
				git config core.fileMode false; chmod -x windows/*; rm .gitattributes
				for file in windows/* windows/new; do printf 'new\r\n' >$file; done`)
			tree, err := f.repo.Amend(f.repo.Git(), f.Path("index"), Tree(f.commit("main^{tree}")), append(paths, "windows/new"))
			f.ok(err)
			for name, want := range map[string]string{"windows/0": "100755 new\r\n", "windows/new": "100644 new\n"} {
				entry, lookupErr := f.repo.Lookup(tree, name)
				content, err := f.repo.Read(entry.ID, 100)
				if got := string(entry.Mode) + " " + string(content); got != want {
					t.Errorf("%s is %q (%v), want %q", name, got, errors.Join(lookupErr, err), want)
				}
			}
		})
	}
}

func TestGraftedTreesAreSharedLikeTheRepository(t *testing.T) {
	f := newFixture(t)
	f.Shell("chmod 2770 r/.git/objects; git -C r repack -adq")
	tree, err := f.repo.Graft(Tree(f.commit("main^{tree}")), []Delta{{Path: "edited"}})
	f.ok(err)
	folder := f.Path("r/.git/objects/" + string(tree[:2]))
	for name, want := range map[string]fs.FileMode{folder: fs.ModeDir | fs.ModeSetgid | 0o770, folder + "/" + string(tree[2:]): 0o440} {
		info, err := os.Stat(name)
		if f.ok(err); info.Mode() != want {
			t.Errorf("%s has the mode %s, want %s", name, info.Mode(), want)
		}
	}
}
