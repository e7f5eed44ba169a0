package web

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"dojo/internal/agent/provider"
	"dojo/internal/config"
	"dojo/internal/redact"
	"dojo/internal/run"
	"dojo/internal/task"
)

// logWindow is how much of a log's end the page shows.
const logWindow = 256 << 10

type logText struct {
	Text string `json:"text"`
	// Cut says that the log has more before Text. Digest says that Text tells an agent's event stream in plain lines.
	Cut    bool `json:"cut"`
	Digest bool `json:"digest"`
}

func (s *Server) log(r *http.Request) (logText, error) {
	p, store, err := s.load()
	if err != nil {
		return logText{}, err
	}
	latest, err := run.LoadRun(store, r.PathValue("id"))
	if err != nil {
		return logText{}, err
	}
	name, logs := r.FormValue("name"), run.Logs(store, latest)
	at := slices.IndexFunc(logs, func(log run.Log) bool { return log.Name == name })
	if at < 0 {
		return logText{}, task.BadInput("the latest run of %s has no log named %q", latest.Task.ID, name)
	}
	text, err := readEnd(logs[at])
	if err != nil {
		return logText{}, err
	}
	result := logText{Text: redact.End(text, logWindow), Cut: logs[at].Size > logWindow}
	turn := slices.IndexFunc(latest.Turns, func(work task.Work) bool { return work.Log == name+".log" })
	if turn >= 0 && r.FormValue("raw") == "" {
		if told := digest(p, latest.Turns[turn].Agent, text); told != "" {
			result.Text, result.Digest = redact.String(told), true
		}
	}
	return result, nil
}

func readEnd(log run.Log) (string, error) {
	in, err := os.Open(log.Path)
	if err != nil {
		return "", err
	}
	defer in.Close()
	const size = logWindow + redact.Margin
	data, err := io.ReadAll(io.NewSectionReader(in, max(log.Size-size, 0), size))
	return string(data), err
}

// digest returns the tool calls and the last words in an agent's log, or "" if it is no event stream that dojo knows.
func digest(p *config.Project, agent, log string) string {
	at := slices.IndexFunc(p.Agents.Members, func(m config.Member) bool { return m.Nickname == agent })
	if at < 0 {
		return ""
	}
	adapter, known := provider.For(p.Agents.Members[at].Provider)
	if !known {
		return ""
	}
	var told strings.Builder
	transcript := provider.Transcript{OnTool: func(call string) { told.WriteString("› " + call + "\n") }}
	_, _ = io.WriteString(adapter.Events(&transcript), log) // it never fails
	return strings.TrimSpace(told.String() + "\n" + transcript.Text + "\n" + transcript.Error)
}
