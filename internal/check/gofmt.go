package check

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"dojo/internal/proc"
)

// listsFiles reports a gofmt -l, which exits 0 however many files it finds unformatted.
func listsFiles(argv []string) bool {
	return path.Base(argv[0]) == "gofmt" && slices.Contains(argv, "-l")
}

// gofmtList counts the lines that gofmt prints. Each starts with a file's path.
type gofmtList struct {
	line []byte
	// foreign lines are about files that the go command ignores too, and that are often malformed on purpose.
	own, foreign int
}

func (g *gofmtList) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if g.line = append(g.line, part...); !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		file, _, _ := strings.Cut(string(g.line), ":")
		if hasAny(strings.Split(file, "/"), "vendor", "testdata", "node_modules") {
			g.foreign++
		} else {
			g.own++
		}
		g.line = g.line[:0]
	}
	return len(p), nil
}

// judge returns the exit that gofmt would have had as a check.
func (g *gofmtList) judge(exit proc.Exit, out io.Writer) proc.Exit {
	const unparsable = 2
	switch {
	case g.own > 0 && exit.OK():
		_, _ = fmt.Fprintln(out, "These files are not formatted; gofmt -w mends them.")
		exit.Code = 1
	case g.own == 0 && g.foreign > 0 && exit.Code == unparsable:
		exit.Code = 0
	}
	return exit
}
