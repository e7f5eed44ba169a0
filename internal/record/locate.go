// Package record renders what a run leaves in the project: its plan, result, evidence, pipeline state and logs, in
// SpecDojo's formats. It also reads the ones that SpecDojo wrote. It never touches git.
package record

import (
	"crypto/rand"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/task"
)

// The files in a run's folder of records.
const (
	EvidenceFile = "evidence.json"
	StateFile    = "pipeline-state.json"
	executorLog  = "executor.log"
	integrateLog = "integrate.log"
)

// NewID returns a new run's id, such as pjr-7k2m-20261001T090500Z-575ba475.
func NewID(t task.Task, now time.Time) string {
	name := t.ID
	if originOf(t) == task.Register {
		name = strings.ToLower(name)
	}
	var unique [4]byte
	_, _ = rand.Read(unique[:]) // it never fails
	return name + now.UTC().Format("-20060102T150405Z-") + hex.EncodeToString(unique[:])
}

// Locate says where the records of the run with this id go: one folder per run where the project already has
// runs/, and otherwise by kind under exec/.
func Locate(p *config.Project, t task.Task, id string, now time.Time) journal.Records {
	exec := p.Paths.Execution
	if info, err := os.Stat(filepath.Join(p.Root, filepath.FromSlash(exec), "runs")); err == nil && info.IsDir() {
		return byRun(path.Join(exec, "runs", string(originOf(t)), t.ID, id))
	}
	stem := id
	if t.Origin == task.Schedule || t.Origin == task.Job {
		stem = t.ID
	}
	runID := strings.Replace(now.UTC().Format("20060102T150405.000Z"), ".", "", 1) + "-" + id[strings.LastIndex(id, "-")+1:]
	return byKind(exec, stem, path.Join(exec, "exec/evidence", t.ID, runID))
}

func byRun(dir string) journal.Records {
	return journal.Records{RunID: path.Base(dir), Plan: dir + "/plan.md", Result: dir + "/result.md", Dir: dir}
}

func byKind(exec, stem, dir string) journal.Records {
	return journal.Records{
		RunID: path.Base(dir), Dir: dir,
		Plan: path.Join(exec, "exec/plans", stem+"-plan.md"), Result: path.Join(exec, "exec/results", stem+"-result.md"),
	}
}

// stemOf returns the name that a run's plan and result share.
func stemOf(r journal.Records) string {
	if stem, ok := strings.CutSuffix(path.Base(r.Result), "-result.md"); ok {
		return stem
	}
	return path.Base(path.Dir(r.Result))
}

// originOf files a plan that the user passed under the kind of task that its id names; SpecDojo knows no other.
func originOf(t task.Task) task.Origin {
	switch {
	case t.Origin != task.Plan:
		return t.Origin
	case strings.HasPrefix(t.ID, "PJR-"):
		return task.Register
	case strings.HasPrefix(t.ID, "JBR-"):
		return task.Job
	}
	return task.Schedule
}
