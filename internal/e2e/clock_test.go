package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func TestADeadlineMissedWhileDownFiresOnce(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	s.Publish(`
name: hurried
rules:
  - name: ask
    do:
      - human: {title: Quick, fields: {ok: {type: boolean}}, into: answer, expires_in: 2s, on_expire: [{log: {message: too late}}, {stop: {}}]}
`)
	run := binary.JSON[runs.Result](s, "run", "hurried")
	s.Kill()
	<-time.After(time.Until(run.Form.ExpiresAt)) // the deadline itself is the signal

	s.Restart()
	status, _ := answerOnPage(run.Form.URL, "ok=true")
	same(t, status, http.StatusGone)
	s.Run("runs", "show", run.RunID, "--wait", "1m")
	s.Restart()
	log := s.Run("runs", "log", run.RunID)
	same(t, strings.Count(log, "form.expired"), 1)
	same(t, strings.Count(log, "too late"), 1)
}

func TestTheServersTimeZoneChangesNothing(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{"Pacific/Pago_Pago", "Pacific/Kiritimati"} { // UTC-11 and UTC+14
		t.Run(zone, func(t *testing.T) {
			t.Parallel()
			s := binary.Serve(t, binary.Options{Env: []string{"TZ=" + zone}})
			s.Publish(`
name: booking
inputs: {day: {type: date, required: true}}
expose: [answer]
rules:
  - name: book
    do:
      - human: {title: Book, fields: {day: {type: date, value: "{{ day }}"}}, into: answer, expires_in: 48h}
      - wait: {until: "{{ answer.day }}"}
`)
			run := binary.JSON[runs.Result](s, "run", "booking", "day=2099-03-01")
			started := binary.JSON[runs.RunDetail](s, "runs", "show", run.RunID, "--detail").StartedAt
			same(t, run.Form.ExpiresAt.Sub(started), 48*time.Hour)
			status, _ := answerOnPage(run.Form.URL, "day="+prefilledDay(t, run.Form.URL))
			same(t, status, http.StatusOK)
			waiting := binary.JSON[runs.Result](s, "runs", "show", run.RunID)
			same(t, waiting.WaitingUntil.Format(time.RFC3339), "2099-03-01T00:00:00Z")
		})
	}
}

func prefilledDay(t *testing.T, link string) string {
	response, err := http.Get(link)
	noError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	noError(t, err)
	return strings.TrimPrefix(regexp.MustCompile(`value="\d{4}-\d\d-\d\d`).FindString(string(page)), `value="`)
}
