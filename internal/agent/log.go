package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"dojo/internal/proc"
)

// Of one launch's output, the log keeps this much of the start and of the end.
const (
	logHead = 32 << 20
	logTail = 1 << 20
)

// rawLog takes a launch's two output streams. It never fails a write: a full disk must not cost the agent's answer.
type rawLog struct {
	mu   sync.Mutex
	file *os.File
	size int64
	tail proc.Tail
}

func openLog(r Request) (*rawLog, error) {
	if err := os.MkdirAll(r.LogDir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(r.LogDir, r.LogName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &rawLog{file: file, tail: proc.Tail{Max: logTail}}, err
}

func (l *rawLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	head := min(max(logHead-l.size, 0), int64(len(p)))
	if head > 0 {
		_, _ = l.file.Write(p[:head])
	}
	_, _ = l.tail.Write(p[head:])
	l.size += int64(len(p))
	return len(p), nil
}

func (l *rawLog) close() {
	if dropped := l.size - logHead - logTail; dropped > 0 {
		_, _ = fmt.Fprintf(l.file, "\n[dojo left out %d bytes here]\n", dropped)
	}
	_, _ = l.file.WriteString(l.tail.String())
	_ = l.file.Close()
}

// ending is the last n bytes of text at most, as valid UTF-8.
func ending(text string, n int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-n):], "")
}
