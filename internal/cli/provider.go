package cli

import "github.com/spf13/cobra"

func (a *app) providerCommands() []*cobra.Command { return nil }
