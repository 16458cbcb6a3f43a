package approvalweb

import (
	"crypto/sha256"
	"net/http"
)

const maxAnswerBytes = 1 << 20

// answer takes the answer to the question that it names, and responds with what became of that question.
// A tab that has lost the response may post the same answer again.
func (p *page) answer(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxAnswerBytes)
	if r.ParseForm() != nil {
		http.Error(w, "the answer is not a form, or is larger than 1 MiB", http.StatusBadRequest)
		return
	}
	id, posted := r.PostForm.Get("id"), sha256.Sum256([]byte(r.PostForm.Encode()))
	if q := p.board.find(id); q != nil {
		reply, problems, err := q.read(r.PostForm)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		} else if problems != nil {
			sendJSON(w, http.StatusUnprocessableEntity, problems)
			return
		}
		q.reporting.RLock()
		defer q.reporting.RUnlock()
		q.handOver(reply, posted)
		select {
		case <-q.settled:
		case <-r.Context().Done():
			return
		}
	}
	e := p.board.outcomeOf(id)
	if !e.Taken || e.answer != posted {
		e.Summary = "Your answer came too late. " + e.Summary
	}
	sendJSON(w, http.StatusOK, endingOf(e))
}
