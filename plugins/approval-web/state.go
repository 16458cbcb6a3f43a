package approvalweb

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/mooring/mooring/sdk"
)

// A state is the board as the page's script has it.
type state struct {
	Waiting []string `json:"waiting"`
	Ended   []ending `json:"ended"`
}

type ending struct {
	ID      string     `json:"id"`
	Ending  sdk.Ending `json:"ending"`
	Summary string     `json:"summary"`
}

func endingOf(e ended) ending { return ending{e.QuestionID, e.Ending, e.Summary} }

// sendState is polled by each tab, which says whether it is hidden.
func (p *page) sendState(w http.ResponseWriter, r *http.Request) {
	waiting, ended := p.board.all()
	if r.URL.Query().Has("hidden") {
		p.opener.noteHidden()
	} else {
		p.opener.noteInSight(waiting)
	}
	s := state{Waiting: []string{}, Ended: []ending{}}
	for _, q := range waiting {
		s.Waiting = append(s.Waiting, q.ID)
	}
	for _, e := range ended {
		s.Ended = append(s.Ended, endingOf(e))
	}
	sendJSON(w, http.StatusOK, s)
}

// sendJSON has sent the whole response when it returns.
func sendJSON[T state | ending | map[string]string](w http.ResponseWriter, status int, body T) {
	encoded, _ := json.Marshal(body) // It has only strings.
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	w.WriteHeader(status)
	_, _ = w.Write(encoded)
	_ = http.NewResponseController(w).Flush()
}
