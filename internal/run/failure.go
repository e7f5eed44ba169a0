package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// repoError says which repository an error came from.
type repoError struct {
	repo config.RepoName
	err  error
}

func (e *repoError) Error() string {
	if failure, ok := e.err.(*task.Failure); ok && failure.Repo != "" { //nolint:errorlint // only its own text has the name
		return failure.Error()
	}
	return fmt.Sprintf("%s: %v", e.repo, e.err)
}

func (e *repoError) Unwrap() error { return e.err }

// failureOf sums an error up, with the first cause and every repository's story. It is nil for nil.
func (a *attempt) failureOf(err error) *task.Failure {
	failures := a.failures(err)
	if len(failures) == 0 {
		return nil
	}
	sum := *failures[0]
	for _, other := range failures[1:] {
		sum.Summary += "; " + other.Error()
		if other.Output != "" {
			sum.Output += "\n" + other.Output
		}
		if !strings.Contains(sum.Fix, other.Fix) {
			sum.Fix = strings.TrimSpace(sum.Fix + " " + other.Fix)
		}
	}
	sum.Summary, sum.Output = redact.Line(sum.Summary, 2000), redact.End(sum.Output, 32<<10)
	return &sum
}

func (a *attempt) failures(err error) []*task.Failure { return a.classify(nil, "", err) }

//nolint:errorlint // this is the walk through the error's tree
func (a *attempt) classify(found []*task.Failure, repo config.RepoName, err error) []*task.Failure {
	switch e := err.(type) {
	case nil:
		return found
	case *repoError:
		return a.classify(found, e.repo, e.err)
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			found = a.classify(found, repo, part)
		}
		return found
	}
	if failure, ok := errors.AsType[*task.Failure](err); ok {
		return append(found, failure)
	}
	failure := task.Fail(task.Internal, repo, "%v", err)
	if refusal, ok := errors.AsType[*git.HookError](err); ok {
		a.explainHook(failure, refusal)
	} else if _, ok := errors.AsType[*git.SigningError](err); ok {
		failure.Cause, failure.Summary = task.Signing, "signing failed: "+failure.Summary
		failure.Fix = "Make `git commit -S` work there (user.signingKey, gpg.format), or set commit.gpgSign to false."
	} else if errors.Is(err, task.ErrClosed) {
		failure.Cause, failure.Fix = task.Closed, "Reopen it to land the work, or end the run with `dojo exec abandon`."
	} else if errors.Is(err, context.Canceled) {
		failure.Cause, failure.Summary = task.Interrupted, "interrupted"
	}
	return append(found, failure)
}

func (a *attempt) explainHook(failure *task.Failure, refusal *git.HookError) {
	failure.Cause, failure.Output = task.HookFailed, refusal.Output
	failure.Summary += ": " + redact.Line(redact.End(strings.TrimSpace(refusal.Output), 300), 300)
	if !strings.HasSuffix(refusal.Name, "-msg") {
		return
	}
	failure.Cause = task.MessageHook
	failure.Fix = "Set repos.project.commit_subject in .specdojo/dojo.yaml to a form that the hook accepts."
	if settings, _ := a.project.Repo(failure.Repo); failure.Repo != config.ProjectRepo {
		failure.Fix = fmt.Sprintf("Set commit_subject_template and merge_message_template in %s of .specdojo/specdojo.config.json to a form that the hook accepts.", settings.Key)
	}
}
