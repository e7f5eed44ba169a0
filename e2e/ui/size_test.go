//go:build browser

package ui

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"dojo/internal/testbed"
)

func manyItems(t testing.TB) *server {
	bed := testbed.New(t, "api", "web")
	for n := 2; n <= 2000; n++ {
		bed.WriteItem(testbed.Item{ID: fmt.Sprintf("PJR-%04d", n), Title: fmt.Sprintf("Translate the page on topic %d", n)})
	}
	return serve(t, bed)
}

func manyFiles(t testing.TB) *server {
	bed := testbed.New(t, "api", "web")
	bed.Agent(`cd ../api/src; seq 100000 | split -l 20 -a 3 - part-`)
	bed.Run(item, "--review").Exits(0)
	return serve(t, bed)
}

func TestEveryItemOfALargeBoardCanBeReached(t *testing.T) {
	p := open(t, manyItems(t).URL)
	p.sees(".column h2", "2,000")
	if n := p.count(".card"); n > 100 {
		t.Errorf("%d cards are drawn at once", n)
	}
	p.click("button", "Show more")
	p.sees(".card", "PJR-0100")
	p.shortcut("/")
	p.keys("topic 1999")
	p.sees(".card", "PJR-1999")
}

func TestEveryFileOfALargeDiffCanBeReached(t *testing.T) {
	p := open(t, manyFiles(t).URL+"#/"+item)
	p.sees(".tools", "5,000 files", "+100,000")
	p.sees("ins", "20")
	if n := p.count(".line"); n > 1000 {
		t.Errorf("%d lines are drawn at once", n)
	}
	p.until(`(task.scrollTop = task.scrollHeight, document.querySelectorAll(".file").length > 100)`)
	p.click(".tools input", "")
	p.keys("part-hkh")
	p.sees("ins", "100000")
}

// benchmarkLoad times a reload of the page until the element is there.
func benchmarkLoad(b *testing.B, url, selector string) {
	p := open(b, url)
	p.sees(selector)
	for b.Loop() {
		p.do(chromedp.Reload())
		p.sees(selector)
	}
}

func BenchmarkBoardOf2000Items(b *testing.B) {
	s := manyItems(b)
	b.Run("load", func(b *testing.B) { benchmarkLoad(b, s.URL, ".card") })
	b.Run("poll", func(b *testing.B) {
		for b.Loop() {
			s.get("api/board").is(200)
		}
	})
	b.Run("search", func(b *testing.B) {
		p := open(b, s.URL)
		p.sees(".card")
		for n := 0; b.Loop(); n++ {
			eval[int](p, fmt.Sprintf(`search.value = "topic %d"; search.dispatchEvent(new Event("input")); board.scrollHeight`, n%200))
		}
	})
}

func BenchmarkDiffOf5000Files(b *testing.B) {
	s := manyFiles(b)
	b.Run("load", func(b *testing.B) { benchmarkLoad(b, s.URL+"#/"+item, "ins") })
}
