// Package cli turns command lines into calls and results into text. It holds no logic of its own.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// app is what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	project        string
	json           bool
	// answers reads confirmations from stdin.
	answers *bufio.Scanner
}

// Main runs the process's command line and returns its exit code.
func Main() int {
	// Most commands end before this late first garbage collection. One that gets there is big, and should stay lean.
	debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 50)

	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// After the first signal a second one kills at once, which is as safe as any other kill.
	context.AfterFunc(ctx, stop)

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.root()
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// cobra checks these only after this hook, and its errors have no type.
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		fmt.Fprintf(a.stderr, "dojo: %v\nSee `%s --help`.\n", err, cmd.CommandPath())
		return exitUsage
	}
	return a.exit(ctx, err)
}

// Root returns the command tree, for generating manuals and completions.
func Root() *cobra.Command {
	return (&app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}).root()
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "dojo",
		Short: "Run one work item across several repositories with a coding agent, check it, and land it in all of them",
		Example: `  dojo demo
  dojo init ../api ../web
  dojo run "Add login"
  dojo exec run --register PJR-7K2M --resume`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.project, "project", "", "the project's `id`, where the configuration has several")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")

	exec := group("exec", "Run, review and land work", execElsewhere()...)
	section(exec, "Run", a.execCommands(), a.statusCommands())
	section(exec, "Review", a.reviewCommands(), a.publishCommands())
	section(exec, "Move schedule tasks by hand", a.scheduleCommands())
	settings := group("config", "Check and write settings", slices.Concat(a.configCommands(), a.providerCommands())...)

	section(root, "Start", a.demoCommands(), a.initCommands(), a.doctorCommands())
	section(root, "Work", a.runCommands(), []*cobra.Command{exec}, a.registerCommands(), a.uiCommands(), a.traceCommands())
	root.AddCommand(append(a.sourceCommands(), settings)...)
	return root
}

// section adds commands under a heading of the parent's help.
func section(parent *cobra.Command, title string, commands ...[]*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range slices.Concat(commands...) {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}

// group makes a command that only holds others. An unknown one is an error, not a reason to print help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q; did you mean `%s %s`?", args[0], cmd.CommandPath(), near[0])
			}
			return fmt.Errorf("unknown command %q for `%s`", args[0], cmd.CommandPath())
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
