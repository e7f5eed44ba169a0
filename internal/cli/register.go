package cli

import "github.com/spf13/cobra"

func (a *app) registerCommands() []*cobra.Command { return nil }
