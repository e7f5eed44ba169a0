package run

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
)

// Span is a stretch of one repository's change: from one commit or tree to another.
type Span struct {
	Repo     config.RepoName
	From, To string
	git      *git.Repo
}

// Spans returns a run's whole change in landing order, without its records: what has landed, and what has not.
func (r *Runner) Spans(run *journal.Run) []Span {
	var spans []Span
	for _, state := range run.Repos {
		for _, move := range append(slices.Clone(state.Moves), journal.Move{Old: state.Base, Work: state.Snapshot}) {
			if span, declared := r.Span(state.Name, move.Old, move.Work); declared && move.Work != "" {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// Span returns the stretch between two commits of a repository, if the project has that repository.
func (r *Runner) Span(name config.RepoName, from, to git.Commit) (Span, bool) {
	repo := r.Repo(name)
	return Span{name, string(from), string(to), repo}, repo != nil
}

// Patch writes the span as a diff whose paths start with the repository's name. Given paths, it has only those.
func (s Span) Patch(w io.Writer, paths ...string) error {
	args := []string{
		"diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color",
		"--src-prefix=a/" + string(s.Repo) + "/", "--dst-prefix=b/" + string(s.Repo) + "/", s.From, s.To, "--",
	}
	return s.git.Git().With("core.quotePath=false").Env("GIT_LITERAL_PATHSPECS=1").Stream(w, append(args, paths...)...)
}

// FileStat is the size of one file's change. Path and OldPath are from the top of the repository.
type FileStat struct {
	Repo    config.RepoName `json:"repo"`
	Path    string          `json:"path"`
	OldPath string          `json:"old_path,omitempty"`
	Added   int             `json:"added"`
	Deleted int             `json:"deleted"`
	Binary  bool            `json:"binary,omitempty"`
}

// Stat counts the lines of every file in the span.
func (s Span) Stat() ([]FileStat, error) {
	records, err := s.git.Git().List("diff-tree", "-r", "-z", "-M", "--numstat", s.From, s.To)
	var stats []FileStat
	for i := 0; i < len(records) && err == nil; i++ {
		fields := strings.SplitN(records[i], "\t", 3)
		stat := FileStat{Repo: s.Repo, Path: fields[len(fields)-1], Binary: fields[0] == "-"}
		if !stat.Binary {
			var deletedErr error
			stat.Added, err = strconv.Atoi(fields[0])
			stat.Deleted, deletedErr = strconv.Atoi(fields[1])
			err = cmp.Or(err, deletedErr)
		}
		if stat.Path == "" && i+2 < len(records) {
			stat.OldPath, stat.Path, i = records[i+1], records[i+2], i+2
		}
		stats = append(stats, stat)
	}
	return stats, err
}
