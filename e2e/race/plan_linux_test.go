package race

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// A plan is one case: the dojo processes that start together, and what the person does meanwhile.
type plan struct {
	Commands []command
	Acts     []act
}

type command struct {
	Project  int
	Items    []item
	Parallel int
	// Twice starts a second process for the same items.
	Twice bool
}

// item is what an agent writes, and where. Text is "good", "bad", which fails the check, or "rival", of which the check
// allows one.
type item struct {
	ID, Text string
	Repos    []string
}

// An act comes Gap steps after the one before. If Landing is set, only steps in the person's own checkouts count, and
// it is done in the checkout of the last.
type act struct {
	Deed    deed
	Repo    string
	Landing bool
	Gap     int
}

func drawPlan(t *rapid.T) (p plan) {
	used := make([]int, len(projects()))
	for range rapid.IntRange(2, 3).Draw(t, "processes") {
		c := command{Project: rapid.IntRange(0, len(used)-1).Draw(t, "project")}
		if used[c.Project] == itemsPerProject {
			continue
		}
		for range rapid.IntRange(1, itemsPerProject-used[c.Project]).Draw(t, "items") {
			c.Items = append(c.Items, drawItem(t, projects()[c.Project], used[c.Project]))
			used[c.Project]++
		}
		c.Parallel = len(c.Items) - rapid.IntRange(0, len(c.Items)-1).Draw(t, "fewer at once")
		c.Twice = rapid.IntRange(0, 7).Draw(t, "twice") == 5
		p.Commands = append(p.Commands, c)
	}
	p.Acts = rapid.SliceOfN(rapid.Custom(drawAct), 4, 16).Draw(t, "acts")
	return p
}

func drawItem(t *rapid.T, p project, n int) item {
	i := item{ID: itemID(n), Text: rapid.SampledFrom([]string{"good", "good", "rival", "good", "rival", "bad"}).Draw(t, "text")}
	i.Repos = rapid.SliceOfNDistinct(rapid.SampledFrom(p.repos()), 1, -1, rapid.ID).Draw(t, "repos")
	if i.Text == "rival" {
		i.Repos = []string{"api"}
	}
	return i
}

func drawAct(t *rapid.T) act {
	return act{
		Deed:    rapid.SampledFrom([]deed{commit, switchBranch, stage, commit, switchBranch, edit, editShared, packRefs}).Draw(t, "deed"),
		Repo:    rapid.SampledFrom([]string{"api", "project", "web", "mall"}).Draw(t, "repo"),
		Landing: rapid.IntRange(0, 3).Draw(t, "landing") < 3,
		Gap:     rapid.IntRange(1, 40).Draw(t, "gap"),
	}
}

func (c command) args() []string {
	var ids []string
	for _, i := range c.Items {
		ids = append(ids, i.ID)
	}
	args := []string{"exec", "run", "--register", strings.Join(ids, ","), "--on-failure", "continue"}
	if c.Parallel > 1 {
		args = append(args, "--parallel", fmt.Sprint(c.Parallel))
	}
	if c.Twice {
		args = append(args, "--resume", "--if-busy", "wait")
	}
	return args
}

// forAgent is the item as the agent reads it.
func (i item) forAgent(p project) (text string) {
	for _, repo := range i.Repos {
		dir := "../" + repo + "/" + workDir(repo)
		if repo == p.dir {
			dir = workDir(repo)
		}
		text += dir + " " + i.Text + "\n"
	}
	return text
}
