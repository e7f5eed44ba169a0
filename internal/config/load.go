package config

import "errors"

// Options says which project to load.
type Options struct {
	// Dir is where the search for the project starts; empty means the current folder.
	Dir string
	// Project and ExecDefaults are the values of --project and --exec-defaults.
	Project, ExecDefaults string
}

// Load finds the project and reads all its settings. The error lists every problem, each with its file and key.
func Load(Options) (*Project, error) { return nil, errors.ErrUnsupported }
