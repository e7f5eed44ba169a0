package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"dojo/internal/task"
)

// confirm asks a question that --yes would have answered.
func (a *app) confirm(ctx context.Context, question string) error {
	answer, err := a.ask(ctx, question+" [y/N] ")
	if err == nil && answer != "y" && answer != "yes" {
		fmt.Fprintln(a.stderr, "Nothing was changed.")
		return exitCode(exitFailed)
	}
	return err
}

// ask returns the next line of input, in lower case.
func (a *app) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.stderr, prompt)
	if a.answers == nil {
		a.answers = bufio.NewScanner(a.stdin)
	}
	// A read cannot be cancelled, and Ctrl-C must not wait for Enter.
	answered := make(chan bool, 1)
	go func() { answered <- a.answers.Scan() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-answered:
		if !ok {
			fmt.Fprintln(a.stderr)
			return "", task.BadInput("nobody answered, so nothing was changed; pass --yes to go ahead without being asked")
		}
	}
	return strings.ToLower(strings.TrimSpace(a.answers.Text())), nil
}

// attended reports whether a person can be asked.
func (a *app) attended() bool {
	in, ok := a.stdin.(*os.File)
	return ok && term.IsTerminal(int(in.Fd()))
}
