package e2e

import (
	"cmp"
	"net/http"
	"path"
	"strconv"
	"sync"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	tortureClients = 16
	// Of the answers that race for each shared link, its max_uses must win.
	sharedAnswers, sharedUses = 5, 3
)

// A tortureCall is sent until it is answered, unless it has no key to make that safe.
type tortureCall struct {
	request client.Request
	once    bool
	// link is the run of the shared link that the call is about, if any, and sent when it was first made.
	link string
	sent int64
	// then hears the answer, under the load's lock.
	then func(tortureReply, error)
}

// A tortureReply is a run's result or a form.
type tortureReply struct {
	runs.Result
	UsesLeft int `json:"uses_left"`
}

// A promise is what the server's answers said of a run.
type promise struct {
	ruleset string
	n       int
	// answer is 0 while none has been acknowledged.
	answer int
	// accepted counts the answers that the run's link took.
	accepted int
	linked   bool
}

// A tortureLoad makes calls, and remembers what their answers promised.
type tortureLoad struct {
	t *testing.T

	mu                        sync.Mutex
	queue                     []tortureCall
	promises                  map[string]*promise // by run id
	begun                     int
	acknowledged, interrupted int
	// unsure counts the starts with no key that got no answer.
	unsure int
	// histories holds what was done to each shared link, on a logical clock.
	histories map[string][]porcupine.Operation
	clock     int64
}

func newTortureLoad(t *testing.T) *tortureLoad {
	return &tortureLoad{t: t, promises: map[string]*promise{}, histories: map[string][]porcupine.Operation{}}
}

// untilKilled calls kill after so many answers, while the other clients' calls are in flight.
func (l *tortureLoad) untilKilled(api client.Client, answers int, kill func()) {
	var clients sync.WaitGroup
	for range tortureClients {
		clients.Go(func() {
			for {
				call := l.next()
				result, err := client.Call[tortureReply](l.t.Context(), api, call.request)
				l.mu.Lock()
				answered := l.settle(call, result, err)
				if !answered && answers > 0 {
					l.t.Errorf("a call failed before the kill: %v", err)
					answers = 1
				}
				answers--
				due := answers == 0
				l.mu.Unlock()
				if due {
					kill()
				}
				if !answered {
					return
				}
			}
		})
	}
	clients.Wait()
}

// try makes a call once.
func (l *tortureLoad) try(api client.Client, call tortureCall) (answered bool) {
	result, err := client.Call[tortureReply](l.t.Context(), api, call.request)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.settle(call, result, err)
}

// finish makes the calls that are left.
func (l *tortureLoad) finish(api client.Client) {
	for len(l.queue) > 0 {
		if call := l.next(); !l.try(api, call) {
			l.t.Fatalf("no answer to %+v", call.request)
		}
	}
}

func (l *tortureLoad) settle(call tortureCall, result tortureReply, err error) (answered bool) {
	// An answer that breaks off is no fault.Error, and so counts as internal.
	if !fault.Is(err, fault.Unavailable) && !fault.Is(err, fault.Internal) {
		l.acknowledged++
		call.then(result, err)
		if l.clock++; call.link != "" {
			seen := linkOutcome{usedUp: err != nil, usesLeft: result.UsesLeft, resumedFirst: result.RunID == call.link}
			l.histories[call.link] = append(l.histories[call.link], porcupine.Operation{Input: call.request.Method, Output: seen, Call: call.sent, Return: l.clock})
		}
		return true
	}
	if l.interrupted++; call.once {
		l.unsure++
	} else {
		l.queue = append(l.queue, call)
	}
	return false
}

func (l *tortureLoad) next() tortureCall {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) > 0 {
		call := l.queue[0]
		l.queue = l.queue[1:]
		l.clock++
		call.sent = cmp.Or(call.sent, l.clock)
		return call
	}
	l.begun++
	switch n := l.begun; n % 5 {
	case 0:
		return l.start("shared", n, true, sharedAnswers)
	case 1:
		return l.start("timers", n, true, 0)
	case 2:
		return l.start("single", n, true, 1)
	case 3:
		return l.start("single", n, false, 1)
	default:
		return l.start("single", n, false, 0) // it must stay paused
	}
}

func (l *tortureLoad) start(ruleset string, n int, keyed bool, answers int) tortureCall {
	request := client.Route(http.MethodPost, "rulesets", ruleset, "runs").With(map[string]any{"inputs": map[string]int{"n": n}})
	if keyed {
		request.Header = http.Header{"Idempotency-Key": {strconv.Itoa(n)}}
	}
	return tortureCall{request: request, once: !keyed, then: func(run tortureReply, err error) {
		if err != nil || l.promises[run.RunID] != nil || answers > 0 && run.Form == nil {
			l.t.Errorf("start %d of %s: %+v, %v", n, ruleset, run, err)
			return
		}
		l.promises[run.RunID] = &promise{ruleset: ruleset, n: n}
		for answer := 1; answer <= answers; answer++ {
			call := l.answer(run, answer)
			if ruleset == "shared" {
				call.link = run.RunID
				l.queue = append(l.queue, l.look(run))
			}
			l.queue = append(l.queue, call)
		}
	}}
}

func (l *tortureLoad) look(run tortureReply) tortureCall {
	return tortureCall{request: client.Route(http.MethodGet, "forms", path.Base(run.Form.URL)), link: run.RunID, then: func(_ tortureReply, err error) {
		if err != nil && !fault.Is(err, fault.UsedUp) {
			l.t.Errorf("reading the form of run %s: %v", run.RunID, err)
		}
	}}
}

func (l *tortureLoad) answer(first tortureReply, answer int) tortureCall {
	submission := runs.Submission{Values: map[string]any{"value": answer}, ID: strconv.Itoa(answer)}
	request := client.Route(http.MethodPost, "forms", path.Base(first.Form.URL)).With(submission)
	return tortureCall{request: request, then: func(run tortureReply, err error) {
		origin := l.promises[first.RunID]
		if origin.ruleset == "shared" && fault.Is(err, fault.UsedUp) {
			return
		}
		if err != nil {
			l.t.Errorf("answer %d to run %s: %v", answer, first.RunID, err)
			return
		}
		if l.promises[run.RunID] == nil {
			l.promises[run.RunID] = &promise{ruleset: origin.ruleset, n: origin.n, linked: true}
		}
		resumed := l.promises[run.RunID]
		if resumed.answer != 0 {
			l.t.Errorf("run %s took the answers %d and %d", run.RunID, resumed.answer, answer)
		}
		resumed.answer = answer
		origin.accepted++
	}}
}
