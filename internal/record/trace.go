package record

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"dojo/internal/config"
	"dojo/internal/journal"
)

const notApplicable = "not applicable"

// traceTable has one row for each product: the way from an item to its commits.
func traceTable(run *journal.Run, now time.Time) string {
	rows := [][]string{{"trace key", "repository", "integration branch", "exec branch", "state", "PR", "commit snapshot", "recorded at"}}
	for _, repo := range run.Repos {
		if repo.Name == config.ProjectRepo {
			continue
		}
		branch, commit := repo.Branch, notApplicable+" (not integrated)"
		if move := repo.LastMove(); move != nil {
			commit = cell(string(move.New))
			if repo.Status == journal.Kept {
				branch = move.Branch
			}
		} else if repo.Status == journal.Unchanged {
			commit = notApplicable + " (no changes)"
		}
		rows = append(rows, []string{
			cell(run.Task.Ref()), cell(string(repo.Name)), cell(string(repo.Target)), cell(string(branch)),
			string(repo.Status), pullRequestCell(repo.PullRequest), commit, stamp(now),
		})
	}
	return table(rows)
}

var numberedAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https?://[\w.:/~%-]+/\d+$`) })

func pullRequestCell(url string) string {
	switch {
	case url == "":
		return notApplicable
	case numberedAddress().MatchString(url):
		return "[#" + path.Base(url) + "](" + url + ")"
	}
	return cell(url)
}

// SetPullRequests puts addresses into the PR column of a result's trace table. All outside the table stays as it is.
func SetPullRequests(result []byte, urls map[config.RepoName]string) []byte {
	text := string(result)
	start := strings.LastIndex(text, "\n| trace key ") + 1
	if start == 0 {
		return result
	}
	var rows [][]string
	end := start
	for line := range strings.Lines(text[start:]) {
		if !strings.HasPrefix(line, "|") {
			break
		}
		rows, end = append(rows, cells(line)), end+len(line)
	}
	name, request := slices.Index(rows[0], "repository"), slices.Index(rows[0], "PR")
	ragged := slices.ContainsFunc(rows, func(row []string) bool { return len(row) != len(rows[0]) })
	if name < 0 || request < 0 || len(rows) < 3 || ragged {
		return result
	}
	rows = slices.Delete(rows, 1, 2) // the rule under the heading
	for _, row := range rows[1:] {
		if url := urls[config.RepoName(strings.Trim(row[name], "`"))]; url != "" {
			row[request] = pullRequestCell(url)
		}
	}
	updated := table(rows) + "\n"
	if strings.HasSuffix(text[:end], "\r\n") {
		updated = strings.ReplaceAll(updated, "\n", "\r\n")
	}
	return []byte(text[:start] + updated + text[end:])
}

func cells(line string) []string {
	row := strings.Split(strings.Trim(strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\x00"), "|"), "|")
	for i, text := range row {
		row[i] = strings.ReplaceAll(strings.TrimSpace(text), "\x00", `\|`)
	}
	return row
}
