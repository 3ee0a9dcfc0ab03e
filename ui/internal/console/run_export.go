package console

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
)

func (s *Pages) exportRunAsJSON(w http.ResponseWriter, r *http.Request, who access.Principal) {
	lines := json.NewEncoder(w)
	s.exportRun(w, r, who, ".jsonl", "application/jsonl", func(entry runs.TimelineEntry) error { return lines.Encode(entry.Event) })
}

func (s *Pages) exportRunAsCSV(w http.ResponseWriter, r *http.Request, who access.Principal) {
	rows := csv.NewWriter(w)
	defer rows.Flush()
	s.exportRun(w, r, who, ".csv", "text/csv; charset=utf-8", func(entry runs.TimelineEntry) error {
		if entry.Number == 1 { // without the mark, Excel does not read UTF-8
			if _, err := io.WriteString(w, "\ufeffnumber,time,type,rule,by,summary,detail,data\n"); err != nil {
				return err
			}
		}
		item := timelineItemOf(entry)
		var by string
		if actor := item.actor(); actor.Kind != "" {
			by = web.ActorName(actor)
		}
		row := []string{
			strconv.Itoa(entry.Number), entry.Time.Format("2006-01-02T15:04:05.000Z07:00"), entry.Type,
			item.text("rule"), by, item.heading(), item.detail, expr.Text(entry.Data),
		}
		for i, cell := range row {
			row[i] = inertCell(cell)
		}
		return rows.Write(row)
	})
}

// inertCell keeps a spreadsheet from taking text for a formula.
func inertCell(text string) string {
	if start := strings.TrimSpace(text); start != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(start)[0]) {
		return "'" + text
	}
	return text
}

// exportRun breaks off the download on a late error, so that a short file cannot pass for a whole one.
func (s *Pages) exportRun(
	w http.ResponseWriter, r *http.Request, who access.Principal, extension, mediaType string, write func(runs.TimelineEntry) error,
) {
	var begun bool
	var unwritten error
	err := s.Runs.Timeline(r.Context(), who, r.PathValue("id"), 1, func(entry runs.TimelineEntry) bool {
		if !begun {
			offerDownload(w, "run-"+r.PathValue("id")+extension, mediaType)
		}
		begun, unwritten = true, write(entry)
		return unwritten == nil
	})
	switch {
	case err != nil && !begun:
		s.Fail(w, r, err)
	case err != nil:
		_ = s.Report(w, r, err) // for the log: the status has been sent
		fallthrough
	case unwritten != nil:
		panic(http.ErrAbortHandler)
	}
}

func (s *Pages) downloadRunFile(w http.ResponseWriter, r *http.Request, who access.Principal) {
	file, content, err := s.Runs.OpenRunFile(r.Context(), who, r.PathValue("id"), r.PathValue("name"))
	s.SendFile(w, r, err, file, content)
}
