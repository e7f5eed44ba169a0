package cli

import (
	"runtime/debug"
	"strings"
)

// version is what the Go toolchain stamped from git: the release's tag, or else the commit's date and id.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		if number, stamped := strings.CutPrefix(build.Main.Version, "v"); stamped {
			return number
		}
	}
	return "dev"
}
