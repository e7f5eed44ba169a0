package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/task"
	"dojo/internal/textfile"
)

// Foreign is a run that SpecDojo began. It comes from files that an agent could write: git has the last word.
type Foreign struct {
	// ID is the stem of its plan and result.
	ID                   string
	Records              journal.Records
	StartedAt, UpdatedAt time.Time
	// Worked says that the executor finished and need not run again.
	Worked bool
	// Integrated says that SpecDojo got as far as the project's merge, which may or may not have happened.
	Integrated         bool
	Executor, Reporter string
	// Work has only the agent and the times if the evidence is missing.
	Work  task.Work
	Notes []journal.Note
	// Branches are the integration branches that were named on the command line.
	Branches map[config.RepoName]git.Branch
	// Repos is in landing order. It is empty for a single repository, and before the landing began.
	Repos []ForeignRepo
}

// ForeignRepo is what SpecDojo recorded about one repository's landing. The project never has a Commit.
type ForeignRepo struct {
	Name     config.RepoName
	Status   journal.RepoStatus
	Commit   git.Commit
	MergedAt time.Time
}

// FindUnfinished reads the task's newest run from a project worktree that SpecDojo left. It returns nil if there is none.
func FindUnfinished(p *config.Project, worktreeRoot, taskID string) (*Foreign, error) {
	root, err := os.OpenRoot(worktreeRoot)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	exec := p.Paths.Execution
	s, dir, err := newestState(root.FS(), exec, taskID)
	if err != nil {
		return nil, task.BadInput("read SpecDojo's run in %s: %w; mend that file, or start again with --force-restart", worktreeRoot, err)
	}
	if dir == "" {
		return nil, nil
	}
	records := byRun(dir)
	if strings.HasPrefix(dir, path.Join(exec, "exec")+"/") {
		records = byKind(exec, taskID, dir)
	}
	records.Plan, records.Result = cmp.Or(s.Artifacts.PlanRef, records.Plan), cmp.Or(s.Artifacts.ResultRef, records.Result)
	for _, ref := range []string{records.Plan, records.Result} {
		// dojo will write to these paths, unguarded, so they must be where records belong.
		if !fs.ValidPath(ref) || path.Ext(ref) != ".md" || (exec != "." && !strings.HasPrefix(ref, exec+"/")) {
			return nil, task.BadInput("%s refers to %q, which is not a record under %s; mend it, or start again with --force-restart",
				path.Join(worktreeRoot, dir, StateFile), ref, exec)
		}
	}
	return foreignOf(root.FS(), s, records), nil
}

func newestState(files fs.FS, exec, taskID string) (newest state, dir string, err error) {
	for _, layout := range []string{"exec/evidence", "runs/register", "runs/schedule", "runs/job"} {
		parent := path.Join(exec, layout, taskID)
		runs, _ := fs.ReadDir(files, parent) // a task has runs in one of these at most
		for _, run := range runs {
			var s state
			name := path.Join(parent, run.Name(), StateFile)
			switch err := readJSON(files, name, &s); {
			case !run.IsDir() || errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return s, "", err
			case s.SchemaVersion != 1:
				return s, "", fmt.Errorf("%s has schema_version %d, and dojo reads only 1", name, s.SchemaVersion)
			case s.TaskID == taskID && (dir == "" || cmp.Or(s.UpdatedAt.Compare(newest.UpdatedAt.Time), cmp.Compare(s.RunID, newest.RunID)) > 0):
				newest, dir = s, path.Dir(name)
			}
		}
	}
	return newest, dir, nil
}

func readJSON[Record evidence | state](files fs.FS, name string, into *Record) error {
	f, err := files.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := textfile.ReadFrom(name, f)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func foreignOf(files fs.FS, s state, records journal.Records) *Foreign {
	executor := s.Stages.Executor
	f := &Foreign{
		ID: stemOf(records), Records: records, Branches: s.IntegrationBranches,
		StartedAt: cmp.Or(executor.StartedAt.Time, s.UpdatedAt.Time), UpdatedAt: s.UpdatedAt.Time,
		Worked: executor.Status == succeeded, Integrated: s.Stages.Integrate.Status == succeeded,
		Executor: string(executor.Actor), Reporter: string(s.Stages.Reporter.Actor),
		Work: task.Work{Agent: string(executor.Actor), StartedAt: executor.StartedAt.Time, EndedAt: executor.CompletedAt.Time, Launches: executor.Attempts},
	}
	var e evidence
	if readJSON(files, path.Join(records.Dir, EvidenceFile), &e) == nil {
		w := &f.Work
		w.ExitCode, w.Message, w.Incomplete = e.Stage.ExitCode, e.FinalMessage, e.CompletionStatus == incomplete
		w.EndedAt, w.Handoff, w.Coverage = e.Stage.CompletedAt.Time, e.Handoff, e.TargetCoverage
		for _, v := range e.Validations {
			if v.Source != byRunner {
				w.Claims = append(w.Claims, task.Validation{Command: v.Command, Status: v.Status, Summary: v.Summary, Reason: v.Reason})
			}
		}
		// A run killed just after its executor still says running. Evidence older than the stage is an earlier attempt's.
		ended := executor.Status == running && e.Stage.Status == succeeded && !e.Stage.CompletedAt.Before(executor.StartedAt.Time)
		f.Worked = (f.Worked || ended) && !w.Incomplete
	}
	for _, entry := range s.ResumeNotes {
		for _, text := range entry.Notes {
			f.Notes = append(f.Notes, journal.Note{At: entry.At.Time, Text: text, Heard: f.Worked})
		}
	}
	for _, repo := range s.Stages.Integrate.Repos {
		f.Repos = append(f.Repos, ForeignRepo{repo.name, repo.Status, git.Commit(repo.Commit), repo.MergedAt.Time})
	}
	return f
}
