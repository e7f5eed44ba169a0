package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/config"
	"dojo/internal/docindex"
	"dojo/internal/job"
	"dojo/internal/progress"
	"dojo/internal/redact"
	"dojo/internal/task"
)

func (a *app) sourceCommands() []*cobra.Command {
	return []*cobra.Command{
		group("index", "Find documents by id", a.indexBuildCommand(), a.indexLookupCommand()),
		group("job", "List and check repeatable jobs", a.jobListCommand(), a.jobValidateCommand()),
	}
}

// fromRoot returns the absolute form of a path that is given relative to the project's root.
func fromRoot(p *config.Project, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.Root, file)
}

func (a *app) indexBuildCommand() *cobra.Command {
	var folder, output string
	cmd := &cobra.Command{
		Use: "build", Short: "Write the index of document ids", Args: cobra.NoArgs,
		Long:    "Write the index of document ids, for editors and SpecDojo. dojo's own runs do not need it.",
		Example: "  dojo index build",
		RunE: func(*cobra.Command, []string) error {
			p, err := a.load()
			if err != nil {
				return err
			}
			relative, err := filepath.Rel(p.Root, fromRoot(p, folder))
			if _, missing := os.ReadDir(fromRoot(p, folder)); err != nil || missing != nil && folder != docindex.DocsFolder {
				return task.BadInput("--root: %w; name a folder of the project", cmp.Or(err, missing))
			}
			index, err := docindex.Build(p.Root, relative)
			a.warn(index.Skipped...)
			if err != nil {
				return &task.InputError{Err: err}
			}
			if err := index.Save(fromRoot(p, output)); err != nil {
				return err
			}
			if a.json {
				return a.printJSON(struct {
					File    string `json:"file"`
					Entries int    `json:"entries"`
				}{output, len(index.Entries)})
			}
			fmt.Fprintf(a.stdout, "Built index: %d entries in %s\n", len(index.Entries), output)
			return nil
		},
	}
	cmd.Flags().StringVar(&folder, "root", docindex.DocsFolder, "the `folder` to scan, from the project's root")
	cmd.Flags().StringVar(&output, "output", docindex.IndexFile, "the `file` to write, from the project's root")
	return cmd
}

func (a *app) indexLookupCommand() *cobra.Command {
	var file, locale string
	cmd := &cobra.Command{
		Use: "lookup <id>", Short: "Print the path of a document", Args: cobra.ExactArgs(1),
		Example: "  dojo index lookup prj-overview\n  dojo index lookup prj-0001:prj-overview --lang en",
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := a.load()
			if err != nil {
				return err
			}
			docs := docindex.New(p)
			docs.Locale = cmp.Or(locale, docs.Locale)
			var place string
			if file == "" {
				place, _ = docs.Place(args[0])
			} else if index, err := docindex.Read(fromRoot(p, file)); err != nil {
				return &task.InputError{Err: err}
			} else {
				place, _ = index.Place(args[0], locale)
			}
			if place == "" {
				return fmt.Errorf("ID not found: %s; `dojo index build` names unreadable documents and duplicate ids", args[0])
			}
			if a.json {
				return a.printJSON(map[string]string{"id": args[0], "path": place})
			}
			fmt.Fprintln(a.stdout, redact.Printable(place))
			return nil
		},
	}
	cmd.Flags().StringVar(&file, "index", "", "look only in this saved index `file`")
	cmd.Flags().StringVar(&locale, "lang", "", "prefer the document in this `locale`")
	return cmd
}

func (a *app) loadJobs() (jobs []job.Summary, problems []error, err error) {
	p, err := a.load()
	if err != nil {
		return nil, nil, err
	}
	return job.List(p)
}

func (a *app) jobListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the project's jobs", Args: cobra.NoArgs, Example: "  dojo job list --json",
		RunE: func(*cobra.Command, []string) error {
			jobs, problems, err := a.loadJobs()
			if err != nil {
				return err
			}
			a.warn(problems...)
			if a.json {
				return a.printJSON(map[string][]job.Summary{"jobs": jobs})
			}
			if len(jobs) == 0 {
				fmt.Fprintln(a.stdout, "No jobs. A job is a file job-<name>.yaml in the project's jobs_path.")
				return nil
			}
			var table progress.Table
			table.Row("JOB", "MODE", "INPUTS", "NAME")
			for _, j := range jobs {
				table.Row(j.ID, string(j.Mode), cmp.Or(strings.Join(j.Inputs, ","), "-"), redact.Line(j.Name, 200))
			}
			_, err = table.WriteTo(a.stdout)
			return err
		},
	}
}

func (a *app) jobValidateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "validate", Short: "Check every job file, with its templates and commands", Args: cobra.NoArgs,
		Example: "  dojo job validate",
		RunE: func(*cobra.Command, []string) error {
			jobs, problems, err := a.loadJobs()
			if err != nil {
				return err
			}
			lines := []string{}
			if err = errors.Join(problems...); err != nil {
				lines, err = strings.Split(err.Error(), "\n"), &task.InputError{Err: err}
			}
			if a.json {
				return cmp.Or(a.printJSON(struct {
					Valid    bool          `json:"valid"`
					Jobs     []job.Summary `json:"jobs"`
					Problems []string      `json:"problems"`
				}{err == nil, jobs, lines}), err)
			}
			for _, j := range jobs {
				fmt.Fprintf(a.stdout, "%s: valid\n", j.ID)
			}
			if len(jobs)+len(problems) == 0 {
				fmt.Fprintln(a.stdout, "No jobs to check.")
			}
			return err
		},
	}
}
