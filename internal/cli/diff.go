package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dojo/internal/git"
	"dojo/internal/proc"
	"dojo/internal/progress"
	"dojo/internal/run"
	"dojo/internal/task"
)

func (a *app) execDiff() *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: "diff", Short: "Show an item's change in all repositories as one diff"}
	id.flags(cmd)
	stat := cmd.Flags().Bool("stat", false, "only count the lines of each file")
	noPager := cmd.Flags().Bool("no-pager", false, "do not use git's pager")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withProject(func(runner *run.Runner) error {
			picked, err := run.Pick(runner.Store(), id.typed, anyRun, true)
			if err != nil {
				return err
			}
			current, err := runner.Current(cmd.Context(), picked)
			if err != nil {
				return err
			}
			if *stat || a.json {
				return a.printStat(runner.Spans(current))
			}
			return a.printDiff(a.stdout, runner.Spans(current), !*noPager)
		})
	}
	return cmd
}

func (a *app) printStat(spans []run.Span) error {
	files := []run.FileStat{}
	for _, span := range spans {
		stats, err := span.Stat()
		if err != nil {
			return err
		}
		files = append(files, stats...)
	}
	if a.json {
		return a.printJSON(map[string][]run.FileStat{"files": files})
	}
	colors, added, deleted := progress.Palette(a.stdout), 0, 0
	var table progress.Table
	for _, file := range files {
		name := visible(task.Qualify(file.Repo, file.Path))
		if file.OldPath != "" {
			name += " (was " + visible(file.OldPath) + ")"
		}
		if added, deleted = added+file.Added, deleted+file.Deleted; file.Binary {
			table.Row(name, "binary")
		} else {
			table.Row(name, colors.Good(fmt.Sprintf("+%d", file.Added)), colors.Bad(fmt.Sprintf("-%d", file.Deleted)))
		}
	}
	_, err := fmt.Fprintf(a.stdout, "%s%d files changed, %d insertions(+), %d deletions(-)\n", table.String(), len(files), added, deleted)
	return err
}

// printDiff writes the exact bytes to a pipe or a file. A terminal gets colour, and no control character that could
// hide a line from the person who is about to approve it.
func (a *app) printDiff(out io.Writer, spans []run.Span, page bool) error {
	write := func(w io.Writer) error {
		for _, span := range spans {
			if err := span.Patch(w); err != nil {
				return err
			}
		}
		return nil
	}
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return write(out)
	}
	paint := diffPainter(progress.Palette(out))
	painted := func(w io.Writer) error {
		lines := &lineWriter{to: w, each: paint}
		return cmp.Or(write(lines), lines.Close())
	}
	pager, _ := git.In("").Run("var", "GIT_PAGER") // without an answer there is no pager
	if _, found := proc.Locate(strings.Fields(pager + " -")[0]); !page || !found {
		return painted(out)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() { written <- cmp.Or(painted(w), w.Close()) }()
	_, err = proc.Foreground(proc.Cmd{
		Argv: []string{"sh", "-c", pager}, Env: []string{"LESS=" + cmp.Or(os.Getenv("LESS"), "FRX")}, Stdin: r, Stdout: out, Stderr: a.stderr,
	})
	// Quitting the pager early is no error, so the rest is read to its end.
	_, _ = io.Copy(io.Discard, r)
	return cmp.Or(err, <-written, r.Close())
}

func diffPainter(colors progress.Colors) func(string) string {
	inHeader := false
	return func(line string) string {
		line = visible(strings.TrimSuffix(line, "\r"))
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && !strings.HasPrefix(line, "@@")
		switch {
		case inHeader:
			return colors.Bold(line)
		case strings.HasPrefix(line, "@@"):
			return colors.Dim(line)
		case strings.HasPrefix(line, "+"):
			return colors.Good(line)
		case strings.HasPrefix(line, "-"):
			return colors.Bad(line)
		}
		return line
	}
}
