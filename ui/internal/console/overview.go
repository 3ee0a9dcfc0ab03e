package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	reports "github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/workflow/access"
)

func (s *Pages) overviewRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", s.ForAdmins(s.showOverview))
}

// An overview is recent activity, ready to draw.
type overview struct {
	reports.Activity
	outcomes           chartCounts
	periods            []chartRow
	period             time.Duration
	since              time.Time
	rulesets           []chartRow
	waits, ages        []time.Duration // sorted
	byPeople, byAgents int
	relayLag           string
}

func (s *Pages) showOverview(w http.ResponseWriter, r *http.Request, who access.Principal) {
	activity, err := s.Console.Activity(r.Context(), who)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	o := overviewOf(activity, time.Now())
	if s.RelayLag != nil {
		lag, err := s.RelayLag(r.Context())
		if err != nil {
			s.Fail(w, r, err)
			return
		}
		o.relayLag = thousands(int(lag))
	}
	s.Render(w, r, http.StatusOK, overviewPage(o))
}

func overviewOf(a reports.Activity, now time.Time) overview {
	o := overview{Activity: a, outcomes: chartCounts{}}
	byRuleset, oldest := map[string]chartCounts{}, now
	for _, run := range a.Runs {
		if byRuleset[run.Ruleset] == nil {
			byRuleset[run.Ruleset] = chartCounts{}
		}
		byRuleset[run.Ruleset][run.Status]++
		o.outcomes[run.Status]++
		o.byPeople, o.byAgents = o.byPeople+run.AnswersByPeople, o.byAgents+run.AnswersByAgents
		if run.Waited > 0 {
			o.waits = append(o.waits, run.Waited)
		}
		if run.StartedAt.Before(oldest) {
			oldest = run.StartedAt
		}
	}
	for _, opened := range a.FormsOpenedAt {
		o.ages = append(o.ages, now.Sub(opened))
	}
	slices.Sort(o.waits)
	slices.Sort(o.ages)
	for name, counts := range byRuleset {
		o.rulesets = append(o.rulesets, chartRow{name, counts})
	}
	slices.SortFunc(o.rulesets, func(a, b chartRow) int {
		return cmp.Or(b.counts.total()-a.counts.total(), cmp.Compare(a.label, b.label))
	})
	o.rulesets = o.rulesets[:min(len(o.rulesets), 8)]
	o.divide(oldest, now)
	return o
}

// divide counts the runs in columns of the shortest round period that reaches back to the oldest.
func (o *overview) divide(oldest, now time.Time) {
	const columns, day = 30, 24 * time.Hour
	least := now.Sub(oldest) / (columns - 1)
	round := []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, day,
		least.Truncate(day) + day,
	}
	o.period = round[slices.IndexFunc(round, func(d time.Duration) bool { return d > least })]
	o.since = now.Truncate(o.period).Add(-(columns - 1) * o.period)
	for i := range time.Duration(columns) {
		o.periods = append(o.periods, chartRow{o.since.Add(i * o.period).UTC().Format("2 Jan 15:04:05 UTC"), chartCounts{}})
	}
	for _, run := range o.Runs {
		o.periods[max(0, min(columns-1, int(run.StartedAt.Sub(o.since)/o.period)))].counts[run.Status]++
	}
}

func (o overview) window() string {
	switch {
	case o.MoreRuns:
		return "The figures cover the latest " + thousands(len(o.Runs)) + " runs."
	case len(o.Runs) > 0:
		return "The figures cover every run that this server holds."
	}
	return ""
}

func (o overview) openForms() (number, note string) {
	switch number = thousands(len(o.ages)); {
	case o.MoreForms:
		return number + "+", "ages are of the soonest due"
	case len(o.ages) == 0:
		return number, "nobody is being waited for"
	}
	return number, "oldest: " + roughDuration(o.ages[len(o.ages)-1])
}

func (o overview) medianWait() string {
	if len(o.waits) == 0 {
		return "—"
	}
	return roughDuration(o.waits[len(o.waits)/2])
}

func (o overview) agentShare() string {
	if o.byPeople+o.byAgents == 0 {
		return "—"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(o.byAgents)/float64(o.byPeople+o.byAgents))
}
