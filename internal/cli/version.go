package cli

func version() string { return "dev" }
