package git

import (
	"strings"
	"testing"
)

func FuzzBranchNamesAreGits(f *testing.F) {
	for _, seed := range []string{"exec/a-1", "道場", "a..b", "a/.b", "a.lock/b", "a.", "a b", "a@{b", "a//b", "/a", "a/", "a~", "a\x7f", "a@b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if strings.HasPrefix(name, "-") || name == "HEAD" || name == "@" {
			t.Skip("a valid ref, but not as a branch")
		}
		if want := In("").Do("check-ref-format", "refs/heads/"+name) == nil; Branch(name).Valid() != want {
			t.Errorf("%q: git says %v", name, want)
		}
	})
}
