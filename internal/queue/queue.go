// Package queue lines up the tasks of one dojo process for landing, so that each can be checked on top of the ones
// ahead of it while those are still being checked themselves.
//
// The queue only predicts. A task lands by the same steps with or without it, and a verdict counts only if the trees
// that it was given turn out to be the real ones.
package queue

import (
	"context"
	"slices"
	"sync"
)

// Queue is a line of tickets. T is a prediction of where the targets will be.
type Queue[T any] struct {
	mu   sync.Mutex
	line []*Ticket[T]
	// changed is closed and replaced whenever the line or an offer changes.
	changed chan struct{}
}

// Ticket is a place in the line.
type Ticket[T any] struct {
	queue *Queue[T]
	offer *T
	// adds says that the offer has something of the ticket's own in it.
	adds bool
	// spoil ends the context of the ticket's latest prediction.
	spoil context.CancelFunc
}

// Join takes the last place.
func (q *Queue[T]) Join() *Ticket[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := &Ticket[T]{queue: q, spoil: func() {}}
	q.line = append(q.line, t)
	return t
}

// Predict waits for the offer of the ticket just ahead. valid ends when that offer no longer holds.
// The offer is nil at the head of the line, where nothing has to be predicted.
func (t *Ticket[T]) Predict(ctx context.Context) (offer *T, valid context.Context, err error) {
	err = t.await(ctx, func(place int) bool {
		if place == 0 {
			return true
		}
		if offer = t.queue.line[place-1].offer; offer != nil {
			t.spoil()
			valid, t.spoil = context.WithCancel(ctx)
		}
		return offer != nil
	})
	return offer, valid, err
}

// Offer tells the tickets behind where the targets will be once this one has landed, if valid has not ended.
// adds is false for a ticket that expects to fail, and so only passes on what it was offered.
func (t *Ticket[T]) Offer(valid context.Context, offer T, adds bool) {
	t.update(func(place int) {
		if valid.Err() != nil {
			return
		}
		if t.offer != nil {
			t.spoilBehind(place)
		}
		t.offer, t.adds = &offer, adds
	})
}

// Turn waits until the ticket is at the head of the line.
func (t *Ticket[T]) Turn(ctx context.Context) error {
	return t.await(ctx, func(place int) bool { return place == 0 })
}

// Leave gives up the place. Unless the ticket landed, what was built on its offer is void. It may be called again.
func (t *Ticket[T]) Leave(landed bool) {
	t.update(func(place int) {
		if !landed && t.adds {
			t.spoilBehind(place)
		}
		t.spoil()
		t.queue.line = slices.Delete(t.queue.line, place, place+1)
	})
}

func (t *Ticket[T]) spoilBehind(place int) {
	for _, behind := range t.queue.line[place+1:] {
		behind.spoil()
		behind.offer, behind.adds = nil, false
	}
}

func (t *Ticket[T]) update(change func(place int)) {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if place := slices.Index(q.line, t); place >= 0 {
		change(place)
	}
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

func (t *Ticket[T]) await(ctx context.Context, ready func(place int) bool) error {
	q := t.queue
	for ctx.Err() == nil {
		q.mu.Lock()
		done := ready(slices.Index(q.line, t))
		if q.changed == nil {
			q.changed = make(chan struct{})
		}
		changed := q.changed
		q.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
