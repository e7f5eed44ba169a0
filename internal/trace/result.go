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
	"dojo/internal/record"
	"dojo/internal/textfile"
)

var runSuffix = pattern(`(-\d{8}[Tt]\d+[Zz]-[0-9a-f]+)?-result\.md$`)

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
func rowsOf(p *config.Project, results []string) (rows []record.TraceRow) {
	for _, result := range results {
		text, _ := textfile.Read(filepath.Join(p.Root, result))
		rows = append(rows, record.TraceRows(text)...)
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
		text, _ := textfile.Read(filepath.Join(t.project.Root, file))
		named := slices.ContainsFunc(record.TraceRows(text), func(r record.TraceRow) bool { return strings.HasPrefix(string(r.Commit), commit) })
		doc, err := frontmatter.Parse(file, text)
		if id := doc.Meta.Get("task_id").Text; err == nil && named && id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
