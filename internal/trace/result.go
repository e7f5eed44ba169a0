package trace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/frontmatter"
	"dojo/internal/git"
	"dojo/internal/textfile"
)

// row is one product's line in a result's trace table.
type row struct {
	repo                config.RepoName
	target, pullRequest string
	commit              git.Commit
}

var (
	fullCommit = pattern(`\b[0-9a-f]{40,64}\b`)
	link       = pattern("https?://[^\\s)`]+|^#\\d+$")
	runSuffix  = pattern(`(-\d{8}[Tt]\d+[Zz]-[0-9a-f]+)?-result\.md$`)
)

// resultsOf lists a task's results in the user's checkout, in both layouts, oldest first.
func resultsOf(p *config.Project, id string) []string {
	results := []string{}
	if strings.ContainsAny(id, `*?[\/`) {
		return results
	}
	execution := os.DirFS(filepath.Join(p.Root, p.Paths.Execution))
	byKind, _ := fs.Glob(execution, "exec/results/*-result.md") // only a malformed pattern is an error
	byKind = slices.DeleteFunc(byKind, func(file string) bool {
		name := path.Base(file)
		return len(name) <= len(id) || !strings.EqualFold(name[:len(id)], id) || runSuffix().FindString(name) != name[len(id):]
	})
	byRun, _ := fs.Glob(execution, "runs/*/"+id+"/*/result.md")
	for _, file := range append(byKind, byRun...) {
		results = append(results, path.Join(p.Paths.Execution, file))
	}
	return results
}

// rowsOf reads the trace tables. A result that cannot be read, or has no table, has no rows.
func rowsOf(p *config.Project, results []string) (rows []row) {
	for _, result := range results {
		text, _ := textfile.Read(filepath.Join(p.Root, result))
		var heading []string
		for line := range strings.Lines(string(text)) {
			cells := strings.Split(line, "|")
			for i, cell := range cells {
				cells[i] = strings.Trim(cell, "` \t\r\n")
			}
			column := func(name string) string {
				if i := slices.Index(heading, name); i >= 0 {
					return cells[i]
				}
				return ""
			}
			switch {
			case len(cells) > 1 && cells[0] == "" && cells[1] == "trace key":
				heading = cells
			case len(cells) != len(heading):
				heading = nil
			case strings.Trim(cells[1], ":-") != "":
				rows = append(rows, row{
					config.RepoName(column("repository")), column("integration branch"),
					link().FindString(column("PR")), git.Commit(fullCommit().FindString(column("commit snapshot"))),
				})
			}
		}
	}
	return rows
}

// recordedBy returns the tasks whose trace tables have a commit with this id, or this start of one.
func (t tracer) recordedBy(commit string) (ids []string) {
	if commit = strings.ToLower(commit); !isCommitID(commit) {
		return nil
	}
	// git says "no match" with an error too.
	files, _ := git.In(t.project.Root).List("grep", "-z", "-l", "--no-full-name", "--no-color", "-F", "-e", commit, "--", t.project.Paths.Execution+"/*result.md")
	for _, file := range files {
		named := slices.ContainsFunc(rowsOf(t.project, []string{file}), func(r row) bool { return strings.HasPrefix(string(r.commit), commit) })
		text, _ := textfile.Read(filepath.Join(t.project.Root, file))
		doc, err := frontmatter.Parse(file, text)
		if id := doc.Meta.Get("task_id").Text; err == nil && named && id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
