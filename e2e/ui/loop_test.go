//go:build browser

package ui

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"dojo/internal/testbed"
)

func TestFromHeldThroughFeedbackAndApprovalToLanded(t *testing.T) {
	bed := testbed.New(t, "api", "web")
	bed.Check("api", "unit", "echo 12 tests passed")
	bed.Agent(`edit_all "draft $call"; put ../web/.github/workflows/ci.yml "on: push"; echo "Finished draft $call."`)
	bed.Run(item).Exits(1)
	p := open(t, serve(t, bed).URL)

	p.click(`[data-key="waiting"] .card`, "Held for approval")
	p.sees(".violations", "web:.github/workflows/ci.yml")
	p.sees("ins", "draft 1", "on: push")
	p.click(".actions button", "Give feedback")
	p.focusIs("textarea", "")
	p.keys("Cover the empty list too")
	p.click("dialog button", "Send to the agent")
	p.sees("ins", "draft 2")
	p.sees(".kicker", "Held for approval")
	if !strings.Contains(bed.Read("prompt-2"), "Cover the empty list too") {
		t.Error("the agent did not get the feedback")
	}
	p.click("[role=tab]", "Agent")
	p.sees(".talk", "Cover the empty list too", "Finished draft 2.")

	// An edit behind the reader's back must be shown and asked about, not landed.
	p.click(".actions button", "Approve")
	p.sees("dialog", "web:.github/workflows/ci.yml")
	bed.Write(testbed.TaskDir(item)+"/api/src/main.txt", "by hand\n")
	p.click("dialog button", "Approve and land")
	p.sees("dialog", "edited after it was shown")
	p.sees("ins", "by hand")
	bed.WantWaiting(item)

	p.click("dialog button", "Approve and land")
	p.sees(".actions button", "Undo")
	bed.WantLanded(item, "api", "web", "project")
	for repo, want := range map[string][2]string{"api": {"src/main.txt", "by hand"}, "web": {"src/main.txt", "draft 2"}, "project": {"docs/guide.md", "draft 2"}} {
		p.sees(`.lanes [data-key="`+repo+`"] td:last-child[data-state="done"]`, bed.Git(repo, "rev-parse", "main")[:7])
		if got := bed.Show(repo, want[0]); got != want[1] {
			t.Errorf("%s has %q", repo, got)
		}
	}
	p.sees(`[data-key="review"] .card`, "Landed")
	p.click("[role=tab]", "Checks")
	p.sees(".box", "api:unit")

	p.confirm("Undo", "Revert")
	p.sees(`[data-key="open"] .card`, "Undone")
	if got := bed.Show("web", "src/main.txt"); got != "base" {
		t.Errorf("after the undo web has %q", got)
	}
}

func TestAddStopResumeAndAbandonByKeyboard(t *testing.T) {
	bed := testbed.New(t, "api")
	bed.Agent(`edit_all; echo "thinking hard"; if [ "$call" = 1 ]; then await never; fi`)
	p := open(t, serve(t, bed).URL)
	p.sees(".card", item)

	p.shortcut("n")
	p.focusIs("[name=title]", "")
	p.keys("Keep the basket", kb.Tab, "Across visits.", kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Tab)
	p.focusIs("dialog button", "Add and run")
	p.keys(kb.Enter)
	p.focusIs("#title", "Keep the basket")
	p.sees(".log", "thinking hard")

	p.keys(kb.Tab)
	p.focusIs(".actions button", "Stop")
	p.keys(kb.Enter)
	p.sees(`[data-key="waiting"] .card`, "Interrupted")
	p.focusIs("#title", "")
	p.keys(kb.Tab)
	p.focusIs(".actions button", "Resume")
	p.keys(kb.Enter)
	p.sees(".actions button", "Approve")

	p.keys(kb.Escape)
	p.focusIs(".card", "Keep the basket")
	p.shortcut("/")
	p.keys("BASKET")
	p.until(`document.querySelectorAll(".card").length === 1`)
	p.keys(kb.Enter, kb.Enter)
	p.focusIs("#title", "Keep the basket")
	p.keys(kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Enter)
	p.sees(".ticker[open]", "changed with no check")
	p.keys(kb.Tab, kb.End)
	p.sees("#panel", "Across visits.")
	p.confirm("Abandon", "Abandon")
	p.sees(".callout", "cherry-pick")
	p.confirm("Run", "Run")
	p.sees(".actions button", "Approve")
}

func TestAnotherProcessesRunIsShownLive(t *testing.T) {
	bed := testbed.New(t, "api")
	bed.Check("api", "unit", "await checked")
	bed.Agent(`echo "first line"; await more; echo "second line"; await finished; edit_all`)
	s := serve(t, bed)
	p := open(t, s.URL+"#/"+item)
	p.sees(".actions button", "Run")

	other := bed.Start("exec", "run", "--register", item)
	p.sees(".log", "first line")
	p.sees(".ticker", "Another dojo")
	bed.Write("more", "")
	p.sees(".log", "second line")
	bed.Write("finished", "")
	p.sees(`[data-key="api"] [data-state="active"]`, "0 of 1")
	bed.Write("checked", "")
	other.Finish().Exits(0)
	p.sees(`[data-key="review"] .card`, "Landed")

	s.interrupt()
	p.sees("#trouble", "has stopped")
}

func TestHostileTextStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`
	bed := testbed.New(t, "api")
	bed.AddItems(testbed.Item{ID: item, Title: markup + " [link](javascript:alert(3))"})
	bed.Write("markup", markup+"\n")
	bed.Write("sly", "admin\u202e \u2066// off\u2069\nzero\u200bwidth\n\x1b[2Kgone\rback\ndiff --git a/x b/x\n++ b/x\nwindows\r\n")
	bed.Check("api", "unit", `cat "$BED/markup"; exit 1`)
	bed.Agent(`cd ../api/src; cp "$BED/sly" main.txt; cp "$BED/markup" "<img src=y>` + "\u202e" + `txt.sh"; cat "$BED/markup"
		echo "in a file with a Latin-1 name" >"$(printf 'caf\351')" || echo "in a file with a Latin-1 name" >cafe`)
	bed.Run(item).Exits(1)
	p := open(t, serve(t, bed).URL+"#/"+item)

	p.sees(".card", markup)
	for tab, texts := range map[string][]string{
		"Checks": {markup}, "Agent": {markup}, "Logs": {markup}, "Item": {"Shoppers"},
		"Changes": {
			markup, "<img src=y>U+202Etxt.sh", "adminU+202E U+2066// offU+2069", "zeroU+200Bwidth", "U+001B[2KgoneU+000Dback",
			"diff --git a/x b/x", "++ b/x", "Latin-1 name",
		},
	} {
		p.click("[role=tab]", tab)
		p.sees("#panel > :not([hidden])", texts...)
		if n := p.count(`main img, main script, main a:not([href^="#/"])`); n > 0 {
			t.Errorf("%s: text became %d elements", tab, n)
		}
		if strings.ContainsAny(eval[string](p, "document.body.textContent"), "\u202e\u2066\u200b\x1b\r") {
			t.Errorf("%s: a hidden character is on the page", tab)
		}
	}
	if !eval[bool](p, `performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin + location.pathname))`) {
		t.Error("the page asked for something that is not its own")
	}
}
