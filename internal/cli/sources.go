package cli

import "github.com/spf13/cobra"

func (a *app) sourceCommands() []*cobra.Command { return nil }
