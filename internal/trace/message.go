package trace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
)

// entry is a commit as git has it.
type entry struct {
	id      git.Commit
	parents []git.Commit
	at      time.Time
	message string
}

const revertNote = "This reverts commit "

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// A squash leaves the old messages in the body, indented or as bullets, so these match on any line.
var (
	refsLine    = pattern(`(?mi)^[ \t*-]*Refs:(.*)$`)
	execSubject = pattern(`(?m)^[ \t*-]*exec\((?:register )?([^\s()]+)\):`)
	undoLine    = pattern(`(?m)^Reverts-Run: `)
	revertLine  = pattern(`(?m)^` + revertNote + `([0-9a-f]{40,64})`)
	itemID      = pattern(`\bPJR-[0-9A-Z]{4}\b`)
	traceKey    = pattern(`^(?:([\w.-]+):)?([\w.-]+)$`)
)

// log returns the commits that rev-list selects, children before parents.
func (c *clone) log(args ...string) ([]entry, error) {
	out, err := c.git.Git().Run(slices.Concat(
		[]string{"rev-list", "--date-order", "--encoding=UTF-8", "--no-commit-header", "--format=%H %ct %P%n%B%x00"}, args, []string{"--"})...)
	var entries []entry
	for record := range strings.SplitSeq(out, "\x00") {
		head, message, _ := strings.Cut(strings.TrimPrefix(record, "\n"), "\n")
		fields := strings.Fields(head)
		if len(fields) < 2 {
			continue
		}
		seconds, _ := strconv.ParseInt(fields[1], 10, 64) // a commit with a broken date is still worth showing
		e := entry{id: git.Commit(fields[0]), at: time.Unix(seconds, 0).UTC(), message: message}
		for _, parent := range fields[2:] {
			e.parents = append(e.parents, git.Commit(parent))
		}
		entries = append(entries, e)
	}
	return entries, err
}

func (c *clone) read(commit git.Commit) (entry, error) {
	if c.resolve(string(commit)) == "" {
		return entry{}, git.ErrMissing
	}
	entries, err := c.log("--no-walk", string(commit))
	if err != nil {
		return entry{}, err
	}
	return entries[0], nil
}

// owners returns the ids of this project's tasks that a commit names, and the trace keys of other projects'. Trailers
// decide. Without any, the subject does: SpecDojo writes none for schedule tasks, and records have none.
func (c *clone) owners(e entry) (ours, others []string) {
	add := func(id string) {
		if !slices.Contains(ours, id) {
			ours = append(ours, id)
		}
	}
	for _, line := range refsLine().FindAllStringSubmatch(e.message, -1) {
		for value := range strings.FieldsSeq(strings.ReplaceAll(line[1], ",", " ")) {
			switch key := traceKey().FindStringSubmatch(value); {
			case key == nil:
			case key[1] == c.project.ID, key[1] == "" && itemID().MatchString(value):
				add(key[2])
			case key[1] != "":
				others = append(others, value)
			}
		}
	}
	if len(ours)+len(others) > 0 {
		return ours, others
	}
	for _, subject := range execSubject().FindAllStringSubmatch(e.message, -1) {
		add(subject[1])
	}
	// commit_subject can give the project's records any subject, but it always has the id.
	if id := itemID().FindString(e.subject()); len(ours) == 0 && c.Name == config.ProjectRepo && id != "" && c.onlyRecords(e) {
		add(id)
	}
	return ours, nil
}

func (e entry) subject() string {
	subject, _, _ := strings.Cut(e.message, "\n")
	return subject
}

// undoes reports whether the commit is from `exec undo`, which reverts all of the item that came before.
func (e entry) undoes() bool { return undoLine().MatchString(e.message) }

// reverted is the commit that `git revert` made this one the opposite of, or "".
func (e entry) reverted() git.Commit {
	if found := revertLine().FindStringSubmatch(e.message); found != nil {
		return git.Commit(found[1])
	}
	return ""
}
