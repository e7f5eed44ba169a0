package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dojo/internal/proc"
	"dojo/internal/redact"
)

const (
	// A log has the first logStart bytes of a check's output and the last logEnd.
	logStart = 8 << 20
	logEnd   = 256 << 10
	// A verdict has enough of a failure for an agent to mend it, and little of a success.
	failedEnd = 16 << 10
	passedEnd = 800
)

// output takes any amount of a check's output in bounded memory and disk space.
type output struct {
	// log is nil if it could not be made. A check does not fail for that.
	log  *os.File
	end  proc.Tail
	size int64
}

func openOutput(dir, name string) *output {
	o := &output{end: proc.Tail{Max: logEnd}}
	if os.MkdirAll(dir, 0o777) == nil {
		o.log, _ = os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return o
}

func (o *output) Write(p []byte) (int, error) {
	if room := logStart - o.size; room > 0 && o.log != nil {
		_, _ = o.log.Write(p[:min(int64(len(p)), room)])
	}
	o.size += int64(len(p))
	return o.end.Write(p)
}

// close completes the log, and returns its name and the redacted end of the output.
func (o *output) close(passed bool) (log, end string) {
	end = o.end.String()
	if o.log != nil {
		unwritten := max(o.size-logStart, 0)
		if lost := unwritten - int64(len(end)); lost > 0 {
			_, _ = fmt.Fprintf(o.log, "\n[%d bytes left out]\n", lost)
		}
		_, _ = o.log.WriteString(end[max(int64(len(end))-unwritten, 0):])
		_ = o.log.Close()
		log = filepath.Base(o.log.Name())
	}
	limit := failedEnd
	if passed {
		limit = passedEnd
	}
	return log, strings.TrimRight(redact.End(end, limit), "\n")
}
