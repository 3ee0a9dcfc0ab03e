package services_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

func TestADamagedRunIsNeverServedAndHarmsNoOther(t *testing.T) {
	r := newRig(t, nil)
	r.publish(askSource)
	request := runs.StartRequest{Ruleset: "ask", IdempotencyKey: "k", Inputs: values{"note": "QJXZVKWB"}}
	damaged, err := r.Runs.Start(r.ctx, operator, request)
	r.check(err)
	sound := r.start("ask", nil)
	r.check(r.Close())
	path := filepath.Join(r.config.Dir, "fermata.db")
	stored, err := os.ReadFile(path)
	r.check(err)
	r.same(bytes.Contains(stored, []byte("QJXZVKWB")), true)
	r.check(os.WriteFile(path, bytes.ReplaceAll(stored, []byte("QJXZVKWB"), []byte("QJXZVKWC")), 0o600))
	r.open()

	r.refused(fault.Internal, errOf(r.Runs.RunDetail(r.ctx, operator, damaged.RunID)))
	r.refused(fault.Internal, errOf(r.Runs.Events(r.ctx, operator, damaged.RunID, journal.Page{})))
	r.refused(fault.Internal, errOf(r.submit(operator, damaged, sayYes)))
	r.refused(fault.Internal, errOf(r.Runs.Start(r.ctx, operator, request)))
	listed, err := r.Runs.Forms(r.ctx, operator, journal.Page{})
	r.check(err)
	r.same(len(listed.Forms), 1)
	r.same(listed.Forms[0].RunID, sound.RunID)
	r.same(r.answer(sound, sayYes).Status, runs.Completed)
}
