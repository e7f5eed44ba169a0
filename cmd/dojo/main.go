// Command dojo lets a coding agent work on one item across several repositories, checks the result and lands it.
package main

import (
	"os"

	"dojo/internal/cli"
)

func main() { os.Exit(cli.Main()) }
