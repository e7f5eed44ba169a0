package web

import (
	"runtime"

	"dojo/internal/proc"
)

// OpenBrowser asks the desktop, if there is one, to show the page. It does not wait, since some openers last as long
// as the browser.
func (s *Server) OpenBrowser() {
	openers := []string{"wslview", "xdg-open"}
	if runtime.GOOS == "darwin" {
		openers = []string{"open"}
	}
	for _, name := range openers {
		if path, found := proc.Locate(name); found {
			cmd := proc.Cmd{Argv: []string{path, s.gate.issue()}}
			go func() { _, _ = proc.Finish(cmd) }() // the address is printed in any case
			return
		}
	}
}
