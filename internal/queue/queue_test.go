package queue_test

import (
	"context"
	"testing"
	"testing/synctest"

	"dojo/internal/queue"
)

// stack lines up tickets, each offering its name on top of what it was offered.
func stack(t *testing.T, names ...string) ([]*queue.Ticket[string], []context.Context) {
	t.Helper()
	var q queue.Queue[string]
	tickets, valid := make([]*queue.Ticket[string], len(names)), make([]context.Context, len(names))
	for i, name := range names {
		tickets[i], valid[i] = q.Join(), t.Context()
		ahead := ""
		if i > 0 {
			ahead, valid[i] = predict(t, tickets[i])
		}
		tickets[i].Offer(valid[i], ahead+name, true)
	}
	return tickets, valid
}

func predict(t *testing.T, ticket *queue.Ticket[string]) (string, context.Context) {
	t.Helper()
	offer, valid, err := ticket.Predict(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if offer == nil {
		return "head", nil
	}
	return *offer, valid
}

func TestLandingKeepsPredictionsValid(t *testing.T) {
	tickets, valid := stack(t, "a", "b", "c")
	tickets[0].Leave(true)
	if err := tickets[1].Turn(valid[1]); err != nil || valid[2].Err() != nil {
		t.Fatalf("turn: %v, third prediction: %v", err, valid[2].Err())
	}
}

func TestFailureVoidsAllBehind(t *testing.T) {
	tickets, valid := stack(t, "a", "b", "c", "d")
	tickets[1].Leave(false)
	if valid[0].Err() != nil || valid[2].Err() == nil || valid[3].Err() == nil {
		t.Fatal("exactly the predictions behind the failure should be void")
	}
	// An offer that was built on a void prediction must never be seen.
	tickets[2].Offer(valid[2], "abc", true)
	ahead, again := predict(t, tickets[2])
	tickets[2].Offer(again, ahead+"c", true)
	if got, _ := predict(t, tickets[3]); got != "ac" {
		t.Fatalf("rebuilt on %q", got)
	}
}

func TestTicketThatPassesOnVoidsNothingWhenItLeaves(t *testing.T) {
	tickets, valid := stack(t, "a", "b", "c")
	tickets[1].Offer(valid[1], "a", false)
	ahead, again := predict(t, tickets[2])
	tickets[0].Leave(true)
	tickets[1].Leave(false)
	if ahead != "a" || again.Err() != nil {
		t.Fatalf("prediction %q, valid: %v", ahead, again.Err())
	}
}

func TestWaitingEndsWhenTheTicketAheadLeavesWithoutAnOffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q queue.Queue[string]
		first, second := q.Join(), q.Join()
		got := make(chan string, 1)
		go func() {
			ahead, _ := predict(t, second)
			got <- ahead
		}()
		if synctest.Wait(); len(got) > 0 {
			t.Fatal("predicted before there was an offer")
		}
		first.Leave(false)
		if ahead := <-got; ahead != "head" {
			t.Fatalf("predicted %q", ahead)
		}
	})
}
