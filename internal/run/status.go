package run

import (
	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
)

// AsItStands returns a run with what a resume would find out: a dojo that was killed while landing may have moved a
// branch without noting it. Nothing is saved, and a repository that cannot be asked stays as it was noted.
func AsItStands(p *config.Project, store journal.Store, summary journal.Summary) (*journal.Run, error) {
	run, err := LoadRun(store, summary.Item)
	if err != nil || summary.Status != journal.Interrupted {
		return run, err
	}
	a := &attempt{run: run}
	run.Status = journal.Interrupted
	for i := range run.Repos {
		l := &lane{Repo: &run.Repos[i]}
		a.lanes = append(a.lanes, l)
		if settings, declared := p.Repo(l.Name); declared && l.Intent != nil {
			if l.git, err = git.Open(settings.Path); err == nil {
				_ = l.settleIntent()
				l.git.Close()
			}
		}
	}
	a.concludeLanding()
	return run, nil
}

// Statuses lists the latest run of every task, as it stands. One that cannot be read is in the error.
func Statuses(p *config.Project, store journal.Store) ([]journal.Summary, error) {
	summaries, err := store.List()
	for i, summary := range summaries {
		if summary.Status != journal.Interrupted {
			continue
		}
		if run, err := AsItStands(p, store, summary); err == nil {
			summaries[i] = run.Summary()
		}
	}
	return summaries, err
}
