package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"dojo/internal/progress"
	"dojo/internal/run"
	"dojo/internal/web"
)

func (a *app) uiCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use: "ui", Short: "Show the board and the review loop in your browser", Args: cobra.NoArgs,
		Long: "Serve the board and the review loop to a browser on this machine. The address holds a token that is new at " +
			"every launch. Ctrl-C stops the server and the runs that it started, which can all be resumed.",
	}
	port := cmd.Flags().Uint16("port", 0, "listen on this `port` of 127.0.0.1, instead of a free one")
	noOpen := cmd.Flags().Bool("no-open", false, "only print the address")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.load()
		if err == nil {
			_, err = run.OpenStore(p)
		}
		if err != nil {
			return err
		}
		display := progress.New(a.stderr)
		defer display.Close()
		server, err := web.Listen(web.Options{Port: int(*port), Load: a.load, Events: display.Event, Terminal: display.Pause})
		if err != nil {
			return err
		}
		if err := a.printAddress(p.ID, server.URL()); err != nil {
			return err
		}
		if !*noOpen {
			server.OpenBrowser()
		}
		stopped, err := server.Serve(cmd.Context())
		display.Close()
		if len(stopped) == 0 {
			return err
		}
		return cmp.Or(err, a.report(stopped...))
	}
	return []*cobra.Command{cmd}
}

func (a *app) printAddress(project, url string) error {
	if a.json {
		return a.printJSON(map[string]string{"url": url})
	}
	_, err := fmt.Fprintln(a.stdout, url)
	fmt.Fprintf(a.stderr, "Serving %s. Whoever has this address can run and approve work. Ctrl-C stops.\n", project)
	return err
}
