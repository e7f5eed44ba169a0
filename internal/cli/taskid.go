package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// taskID is the task that a command is about. It may be given with --register, with --task, or bare.
type taskID struct{ typed string }

func (id *taskID) flags(cmd *cobra.Command) {
	cmd.Use += " [<item>]"
	cmd.Flags().StringVar(&id.typed, "register", "", "the `item`")
	cmd.Flags().StringVar(&id.typed, "task", "", "the schedule task, job run or `item`")
	cmd.MarkFlagsMutuallyExclusive("register", "task")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && id.typed != "" {
			return fmt.Errorf("unexpected argument %q; this command takes one item", args[len(args)-1])
		}
		if len(args) == 1 {
			id.typed = args[0]
		}
		return nil
	}
}

// writeNew writes a file that must not exist yet.
func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}
