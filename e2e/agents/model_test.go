//go:build e2e

package agents_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// lastWords is what the model says when it has no call to make.
const lastWords = "That is everything."

// A step is a call that the model is to make.
type step struct {
	// tool is SERVER_TOOL for a tool that says so in its description, and otherwise the end of the tool's name.
	tool string
	// text is the argument of one of the test's own tools, and input is the JSON for any other tool.
	text, input string
}

// An offer is a tool as the agent shows it to the model.
type offer struct{ Namespace, Name, Description string }

// A call is the model's use of an offer.
type call struct {
	offer
	id, input string
}

// An api is the wire format of one kind of model.
type api struct {
	// path ends the path of a request for a completion.
	path string
	// read returns a request's tools, and the results of the calls so far.
	read func(body []byte) (offers []offer, results []string, err error)
	// write streams some calls, or lastWords if there are none.
	write func(io.Writer, []call)
}

// A model takes its steps in order, one for each request that offers it tools.
type model struct {
	url string
	t   *testing.T
	api api
	// atOnce makes it take all its steps in one response.
	atOnce bool

	mu      sync.Mutex
	steps   []step
	request []byte
	results []string
}

func newModel(t *testing.T, api api) *model {
	m := &model{t: t, api: api}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// begin starts a new conversation.
func (m *model) begin(steps []step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps, m.request, m.results = steps, nil, nil
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, m.api.path) {
		http.NotFound(w, r)
		return
	}
	offers, results, err := m.api.read(body)
	if err != nil {
		m.t.Errorf("the model cannot read a request: %v", err)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	m.api.write(w, m.next(body, offers, results))
}

// next returns nil after the last step, and for a side request, such as one for a title.
func (m *model) next(request []byte, offers []offer, results []string) (calls []call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(offers) == 0 || len(results) < len(m.results) {
		return nil
	}
	m.request, m.results = request, results
	for i := len(results); i < len(m.steps) && (m.atOnce || calls == nil); i++ {
		step := m.steps[i]
		found := describing(offers, step.tool)
		if len(found) != 1 {
			m.t.Errorf("the model is offered %s %d times, want once", step.tool, len(found))
			return nil
		}
		calls = append(calls, call{found[0], fmt.Sprint("call_", i), cmp.Or(step.input, quoted(arguments{step.text}))})
	}
	return calls
}

func describing(offers []offer, tool string) []offer {
	return slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return !strings.Contains(o.Description, "["+tool+"]") && !strings.HasSuffix(o.Name, tool)
	})
}

// lastRequest returns the last request that offered tools.
func (m *model) lastRequest() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return string(m.request)
}

// result returns what the agent has told the model about a step, or else "".
func (m *model) result(s step) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.Index(m.steps, s); i < len(m.results) {
		return m.results[i]
	}
	return ""
}

// quoted returns a value as JSON.
func quoted[T string | arguments](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// event sends an event whose type is also in its data, before the other members.
func event(w io.Writer, kind, members string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, members)
}
