package web

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/run"
	"dojo/internal/task"
)

// Of one file's patch, the page gets this much at first, and at most.
const (
	shortPatch = 48 << 10
	wholePatch = 2 << 20
)

// change is a run's diff without the lines, and the token that approves exactly that diff.
type change struct {
	Revision   string           `json:"revision"`
	Spans      []span           `json:"spans"`
	Violations []task.Violation `json:"violations"`
	Token      string           `json:"token,omitempty"`
	// Refusal says why a waiting run has no token.
	Refusal string `json:"refusal,omitempty"`
}

// span names commits, never a worktree or a ref, so lines that are fetched later still belong to the token.
type span struct {
	Repo  config.RepoName `json:"repo"`
	From  git.Commit      `json:"from"`
	To    git.Commit      `json:"to"`
	Files []file          `json:"files,omitempty"`
}

type file struct {
	run.FileStat
	// Name is the path as violations give it, where that differs.
	Name string `json:"name,omitempty"`
	// Key is the paths as bytes, joined by NUL: JSON would mangle a name that is not UTF-8, and hide the file's lines.
	Key []byte `json:"key"`
}

func (s *Server) change(r *http.Request) (c change, err error) {
	err = s.withRunner(func(runner *run.Runner) error {
		latest, err := runner.Latest(r.PathValue("id"))
		if err != nil {
			return err
		}
		if latest.Status == journal.Waiting {
			if held, err := s.inspect(r, runner); err != nil {
				c.Refusal = err.Error()
			} else {
				latest, c.Token = held.Run, held.Token
			}
		}
		c.Revision, c.Spans, c.Violations = revision(latest), []span{}, append([]task.Violation{}, latest.Violations...)
		for _, part := range runner.Spans(latest) {
			stats, err := part.Stat()
			if err != nil {
				return err
			}
			c.Spans = append(c.Spans, span{part.Repo, git.Commit(part.From), git.Commit(part.To), filesOf(runner.Repo(part.Repo), stats)})
		}
		return nil
	})
	return c, err
}

// inspect reads the worktrees of a waiting run, which a person may have edited.
func (s *Server) inspect(r *http.Request, runner *run.Runner) (run.Held, error) {
	s.inspecting.Lock()
	defer s.inspecting.Unlock()
	id := r.PathValue("id")
	if last := s.work.news(id); last != nil && last.Working {
		return run.Held{}, busy(id)
	}
	if err := r.Context().Err(); err != nil {
		return run.Held{}, err
	}
	return runner.Inspect(r.Context(), id)
}

func filesOf(repo *git.Repo, stats []run.FileStat) []file {
	list := make([]file, len(stats))
	for i, stat := range stats {
		list[i] = file{FileStat: stat, Key: []byte(strings.TrimSuffix(stat.Path+"\x00"+stat.OldPath, "\x00"))}
		if name := repo.Relative(stat.Path); name != stat.Path {
			list[i].Name = name
		}
	}
	return list
}

type patchRequest struct {
	span
	Key   []byte `json:"key"`
	Whole bool   `json:"whole"`
}

type patch struct {
	Text string `json:"text"`
	// Omitted counts the bytes after Text.
	Omitted int `json:"omitted,omitempty"`
}

// patches returns the lines of the files that have come into view.
func (s *Server) patches(r *http.Request) ([]patch, error) {
	requests, err := decode[[]patchRequest](r)
	if err != nil {
		return nil, err
	}
	patches := make([]patch, len(requests))
	err = s.withRunner(func(runner *run.Runner) (err error) {
		for i := 0; i < len(requests) && err == nil; i++ {
			patches[i], err = requests[i].read(runner)
			err = cmp.Or(err, r.Context().Err())
		}
		return err
	})
	return patches, err
}

func (p patchRequest) read(runner *run.Runner) (patch, error) {
	span, declared := runner.Span(p.Repo, p.From, p.To)
	if !declared || !isObjectID(p.From) || !isObjectID(p.To) {
		return patch{}, task.BadInput("%q to %q is no change in a repository named %q", p.From, p.To, p.Repo)
	}
	head := &headWriter{room: shortPatch}
	if p.Whole {
		head.room = wholePatch
	}
	err := span.Patch(head, strings.Split(string(p.Key), "\x00")...)
	text := head.kept
	if head.dropped > 0 {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	return patch{string(text), head.dropped + len(head.kept) - len(text)}, err
}

func isObjectID(id git.Commit) bool {
	return len(id) >= 40 && strings.Trim(string(id), "0123456789abcdef") == ""
}

// headWriter keeps the start of what is written to it, and counts the rest.
type headWriter struct {
	kept          []byte
	room, dropped int
}

func (w *headWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.room-len(w.kept))
	w.kept, w.dropped = append(w.kept, p[:n]...), w.dropped+len(p)-n
	return len(p), nil
}
