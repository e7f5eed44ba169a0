package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"dojo/internal/redact"
	"dojo/internal/task"
)

// SpecDojo's limits on a committed log, and on how many the evidence refers to.
const (
	maxLog     = 64 << 10
	maxLogRefs = 10
)

type logRef struct {
	Kind      string `json:"kind"`
	Path      string `json:"path"`
	Bytes     int    `json:"bytes"`
	Truncated bool   `json:"truncated"`
}

// AppendLog adds an entry to the raw integrate.log in logDir.
func AppendLog(logDir, label, text string) error {
	if err := os.MkdirAll(logDir, 0o777); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(logDir, integrateLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	entry := fmt.Sprintf("=== %s %s ===\n%s", task.Stamp(time.Now()), redact.Line(label, maxText), text)
	_, err = log.WriteString(strings.TrimRight(entry, "\n") + "\n")
	return errors.Join(err, log.Close())
}

// part is the end of a raw log that is worth committing.
type part bool

const (
	start part = false
	end   part = true
)

// excerpts returns the logs to commit. A raw log that cannot be read is left out: records never stop good work.
func (a attempt) excerpts() (files []file, refs []logRef) {
	refs = []logRef{}
	add := func(raw string, keep part, name, kind string) {
		text, truncated, err := a.excerpt(raw, keep)
		if err != nil {
			return
		}
		name = path.Join(a.Run.Records.Dir, name)
		files = append(files, file{name, []byte(text)})
		if kind != "" && len(refs) < maxLogRefs {
			refs = append(refs, logRef{kind, name, len(text), truncated})
		}
	}
	add(a.Run.Work().Log, start, executorLog, "agent-output-excerpt")
	for _, v := range a.Run.Verdicts {
		if !v.Passed {
			id := strings.NewReplacer(":", "-", "/", "-").Replace(v.Check.Label())
			add(v.Log, end, fmt.Sprintf("parent-validation-attempt-%d-%s.log", max(a.Run.Attempts, 1), id), "parent-validation-output")
		}
	}
	add(integrateLog, end, integrateLog, "")
	return files, refs
}

func (a attempt) excerpt(raw string, keep part) (text string, truncated bool, err error) {
	log, err := os.OpenInRoot(a.LogDir, raw)
	if err != nil {
		return "", false, err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return "", false, err
	}
	const window = maxLog + redact.Margin
	offset, cut := int64(0), redact.Start
	if keep == end {
		offset, cut = max(info.Size()-window, 0), redact.End
	}
	content, err := io.ReadAll(io.NewSectionReader(log, offset, window))
	return portable(a.Run, cut(string(content), maxLog)), info.Size() > maxLog, err
}
