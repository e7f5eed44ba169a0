package record

import (
	"io/fs"
	"strings"

	"dojo/internal/frontmatter"
	"dojo/internal/journal"
)

// Inputs has a pattern for the results of the task's other runs, which Write reads. It is empty where all of them
// share one file.
func Inputs(run *journal.Run) []string {
	if len(run.ID) <= len(run.Task.ID) || !strings.Contains(run.Records.Result, run.ID) {
		return nil
	}
	return []string{strings.Replace(run.Records.Result, run.ID, run.ID[:len(run.Task.ID)]+"-[0-9]*", 1)}
}

// superseded returns the task's earlier results that never finished, marked as overtaken by this run. One that cannot
// be read stays as it is: records never stop good work.
func (a attempt) superseded(root fs.FS) (files []file) {
	for _, pattern := range Inputs(a.Run) {
		names, _ := fs.Glob(root, pattern)
		for _, name := range names {
			text, _ := fs.ReadFile(root, name)
			doc, _ := frontmatter.Parse(name, text)
			status := doc.Meta.Get("status").Text
			if name == a.Run.Records.Result || doc.Meta.Get("task_id").Text != a.Run.Task.ID || status != "blocked" && status != "in_progress" {
				continue
			}
			if text, err := frontmatter.Set(name, text, "status", frontmatter.Text("superseded"), nil); err == nil {
				files = append(files, file{name, text})
			}
		}
	}
	return files
}
