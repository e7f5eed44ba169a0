package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"dojo/internal/config"
	"dojo/internal/git"
)

// locate finds the project to add to, or settles where a new one goes.
func (p *plan) locate() error {
	start, err := filepath.Abs(p.options.Dir)
	if err != nil {
		return err
	}
	p.start = config.Resolve(start)
	p.Root = p.absolute(p.options.Root)
	if p.options.Root == "" || exists(filepath.Join(p.Root, config.ConfigFile)) {
		p.existing, err = config.Load(config.Options{Dir: p.Root, Project: p.options.Project})
		if err == nil {
			return p.adopt()
		}
		if !errors.Is(err, config.ErrNoProject) {
			return err
		}
	}
	return p.found()
}

func (p *plan) adopt() error {
	p.Root, p.Project = p.existing.Root, p.existing.ID
	if language := p.options.Language; language != "" && language != p.existing.Language {
		return fmt.Errorf("the language of %s is %s; to change it, set `language` in %s", p.Project, p.existing.Language, config.DojoFile)
	}
	p.NewRepository = topOf(p.Root) == ""
	return nil
}

// found settles a new project's place and names.
func (p *plan) found() error {
	p.Fresh, p.Project, p.Language = true, cmp.Or(p.options.Project, "prj-0001"), cmp.Or(p.options.Language, config.English)
	if p.Language != config.English && p.Language != config.Japanese {
		return fmt.Errorf("unknown language %q; use en or ja", p.Language)
	}
	if info, err := os.Stat(p.Root); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file; name a folder for the project", p.Root)
	}
	top := topOf(p.Root)
	home := config.Resolve(os.Getenv("HOME"))
	if p.options.Root == "" && (p.Root == home || top == "" && p.holdsRepositories()) {
		p.Root = filepath.Join(p.Root, config.ProjectFolder)
	}
	// A repository that ignores the folder, or that is a home folder's dotfiles, was not meant to hold the project.
	if top != "" && top != p.Root && (top == home || ignored(top, p.Root+"/")) {
		top = ""
	}
	if p.NewRepository = top == ""; p.NewRepository {
		top = p.Root
	}
	p.WorktreeBase = relative(p.Root, top+"-worktrees")
	return config.CheckProjectID(p.Project)
}

// holdsRepositories reports whether making the folder a repository would put other repositories inside it.
func (p *plan) holdsRepositories() bool {
	for _, argument := range p.options.Products {
		if _, path := p.split(argument); path != p.Root && inside(p.Root, path) {
			return true
		}
	}
	entries, _ := os.ReadDir(p.Root)
	for _, entry := range entries {
		if exists(filepath.Join(p.Root, entry.Name(), ".git")) {
			return true
		}
	}
	return false
}

// topOf returns the top of the working tree that a folder is in, or would be in, and "" if there is none.
func topOf(dir string) string {
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	top, _ := git.In(dir).Run("rev-parse", "--show-toplevel")
	return top
}

func ignored(dir string, paths ...string) bool {
	return git.In(dir).Do(append([]string{"check-ignore", "--"}, paths...)...) == nil
}

func (p *plan) absolute(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.start, path)
	}
	return config.Resolve(filepath.Clean(path))
}

// relative leads from one absolute path to another.
func relative(from, to string) string {
	path, _ := filepath.Rel(from, to)
	return filepath.ToSlash(path)
}

func inside(dir, path string) bool { return filepath.IsLocal(relative(dir, path)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
