package register

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/proc"
	"dojo/internal/redact"
)

// Commit commits these files of the user's checkout, with the user's hooks, and nothing else that is staged there.
func Commit(ctx context.Context, p *config.Project, files []string, message string) (git.Commit, error) {
	held, err := Lock(ctx, p)
	if err != nil {
		return "", err
	}
	defer held.Release()
	run := git.In(p.Root)
	// A renamed item that was never committed is a path that git does not know.
	var paths []string
	for _, file := range files {
		path := ":(literal)" + file
		if _, err := os.Lstat(filepath.Join(p.Root, file)); err == nil || run.Do("ls-files", "--error-unmatch", "--", path) == nil {
			paths = append(paths, path)
		}
	}
	if err := run.Do(append([]string{"add", "--"}, paths...)...); err != nil {
		return "", err
	}
	// Another dojo may have committed the same files, with these changes in them.
	if paths, err = run.List(append([]string{"diff", "--cached", "--name-only", "--no-renames", "--relative", "-z", "--"}, paths...)...); err != nil {
		return "", err
	}
	for i, file := range paths {
		paths[i] = ":(literal)" + file
	}
	if len(paths) > 0 {
		if err := run.Attended().Do(append([]string{"commit", "--quiet", "--only", "-m", message, "--"}, paths...)...); err != nil {
			return "", err
		}
	}
	head, err := run.Run("rev-parse", "HEAD")
	return git.Commit(head), err
}

// RefreshViews has SpecDojo rebuild the register's generated views, where the project has it installed.
func RefreshViews(ctx context.Context, p *config.Project) error {
	const timeout, longestCause = 2 * time.Minute, 400
	program := filepath.Join(p.Root, "node_modules", ".bin", "specdojo")
	if _, err := os.Stat(program); err != nil || p.Paths.Register == "" {
		return nil // without SpecDojo there are no views
	}
	output := &proc.Tail{Max: 4 << 10}
	exit, err := proc.Supervise(ctx, proc.Cmd{
		Argv: []string{program, "register", "build", "--project", p.ID}, Dir: p.Root,
		Stdout: output, Stderr: output, Timeout: timeout,
	})
	if err == nil && !exit.OK() {
		err = fmt.Errorf("%s: %s", exit, redact.Line(strings.TrimSpace(output.String()), longestCause))
	}
	if err != nil {
		return fmt.Errorf("the generated views are out of date, since `specdojo register build` failed: %w", err)
	}
	return nil
}
