package cli

import "github.com/spf13/cobra"

func (a *app) traceCommands() []*cobra.Command { return nil }
