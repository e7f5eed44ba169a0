package register

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"time"

	"dojo/internal/config"
	"dojo/internal/frontmatter"
	"dojo/internal/git"
)

// Update changes an item's fields and text in the user's checkout. Its status changes through Move.
func Update(ctx context.Context, p *config.Project, id string, d Draft) (*Result, error) {
	return changeItem(ctx, p, id, d.DryRun, func(e *edit) {
		if kind := Type(e.choose("type", d.Type, types)); kind != "" && kind != e.item.Type {
			if kind == Epic || e.item.Type == Epic {
				e.refuse("an epic cannot change its type, nor another item become one; add a new item")
			}
			e.set("item_type", frontmatter.Text(string(kind)))
		}
		e.apply(e.item.ID, d)
		if d.Topic != "" {
			e.rename(e.fileFor(e.item.ID, d.Topic))
		}
		e.log(updated, d.By, cmp.Or(oneLine(d.Reason), "item updated"), time.Now())
	})
}

// rename moves the item to another file. Its document id follows the name, and so do the links to it.
func (e *edit) rename(file string) {
	if e.err != nil || file == e.file {
		return
	}
	from, to := e.p.ID+":"+stem(e.file), e.p.ID+":"+stem(file)
	e.set("id", frontmatter.Text(to))
	e.extra = append(e.extra, Change{"id", from, to})
	e.former, e.relinked = e.file, map[string][]byte{}

	// Records of past runs say what was true then.
	linking, err := git.In(e.p.Root).List("grep", "--untracked", "-lzF", "-e", from, "--", "*.md", ":(exclude,literal)"+e.p.Paths.Execution)
	if failed, ok := errors.AsType[*git.Error](err); err != nil && (!ok || failed.Code != 1) {
		e.err = cmp.Or(e.err, err)
	}
	mention := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(from) + `($|[^\w-])`)
	relink := func(data []byte) []byte { return mention.ReplaceAll(data, []byte("${1}"+to+"${2}")) }
	for _, other := range linking {
		data, err := os.ReadFile(e.folder.abs(other))
		if e.err = cmp.Or(e.err, err); other != e.file && !bytes.Equal(relink(data), data) {
			e.relinked[other] = relink(data)
		}
	}
	e.file, e.data = file, relink(e.data)
}
