package streamablehttp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mooring/mooring/sdk"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	legacy   = "2025-11-25"
	modern   = "2026-07-28"
	response = `{"jsonrpc":"2.0","id":1,"result":{"method":1}}`
	progress = `{"params":{"result":1},"method":"notifications/progress"}`
)

// A peer is a connection to a server that starts a session when asked, and leaves
// all else to a handler.
type peer struct {
	*conn
	t       *testing.T
	version string
}

func dial(t *testing.T, version string, handler http.HandlerFunc) *peer {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch method := r.Header.Get("Mcp-Method"); {
		case method == "initialize":
			w.Header().Set(sessionHeader, "s1")
			events(w, "data: "+response)
		case r.Header.Get("Mcp-Protocol-Version") != version || (r.Header.Get(sessionHeader) == "s1") != (version == legacy):
			t.Errorf("%s with headers %v", r.Method, r.Header)
		case method == "notifications/initialized":
			w.WriteHeader(http.StatusAccepted)
		case r.Method == http.MethodDelete:
		default:
			handler(w, r)
		}
	}))
	t.Cleanup(s.Close)
	c, err := Plugin().Transport.Connect(t.Context(), &sdk.Link{Server: sdk.Server{URL: s.URL}, MaxMessageBytes: 1000})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	p := &peer{c.(*conn), t, version}
	if version == legacy {
		p.mustSend("initialize")
	}
	return p
}

func (p *peer) send(ctx context.Context, method string) (replies []string, err error) {
	err = p.Write(ctx, sdk.Frame{
		Payload: []byte("{}"), Method: method, IsRequest: !strings.HasPrefix(method, "notifications/"),
		ProtocolVersion: p.version, Headers: http.Header{"Mcp-Method": {method}},
		Reply: func(payload []byte) { replies = append(replies, string(payload)) },
	})
	return replies, err
}

func (p *peer) mustSend(method string) []string {
	p.t.Helper()
	replies, err := p.send(p.t.Context(), method)
	if err != nil {
		p.t.Fatal(err)
	}
	return replies
}

func events(w http.ResponseWriter, each ...string) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for _, event := range each {
		fmt.Fprint(w, event, "\n\n")
	}
	_ = http.NewResponseController(w).Flush()
}

func plain(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestAnExchangeEndsWithItsResponse(t *testing.T) {
	for _, version := range []string{legacy, modern} {
		if got := dial(t, version, plain(200, "Application/JSON", response)).mustSend("ping"); !slices.Equal(got, []string{response}) {
			t.Errorf("as JSON: %q", got)
		}
		for _, last := range []string{response, "[" + progress + "," + response + "]"} {
			got := dial(t, version, func(w http.ResponseWriter, r *http.Request) {
				events(w, "id: 0\ndata:", "event: other\ndata: 1", "data: "+progress, "data: "+last)
				<-r.Context().Done() // the stream is left open
			}).mustSend("ping")
			if !slices.Equal(got, []string{progress, last}) {
				t.Errorf("as a stream: %q", got)
			}
		}
	}
}

func TestAStreamThatEndsLateStillFreesItsConnection(t *testing.T) {
	finish, from := make(chan struct{}), make(chan string, 2)
	p := dial(t, modern, func(w http.ResponseWriter, r *http.Request) {
		from <- r.RemoteAddr
		events(w, "data: "+response)
		<-finish
	})
	for range 2 {
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := p.send(ctx, "ping"); err != nil {
			t.Fatal(err)
		}
		cancel()
		finish <- struct{}{}
		p.background.Wait()
	}
	if first, second := <-from, <-from; first != second {
		t.Errorf("the calls came from %s and %s", first, second)
	}
}

func TestFailuresSayWhetherTheRequestRan(t *testing.T) {
	for _, test := range []struct {
		version, want        string
		handler              http.HandlerFunc
		undelivered, expired bool
	}{
		{legacy, "HTTP 404", plain(404, "", ""), true, true},
		{modern, "HTTP 404", plain(404, "", ""), true, false},
		{legacy, "HTTP 400", plain(400, "", "Bad Request: No valid session ID provided"), true, true},
		{legacy, "HTTP 400", plain(400, "", "session_name is invalid"), true, false},
		{legacy, "HTTP 429", plain(429, "", ""), true, false},
		{legacy, "HTTP 503", plain(503, "", ""), false, false},
		{legacy, "an HTML page", plain(200, "text/html", "<html>"), false, false},
		{legacy, "without a response", plain(202, "", ""), false, false},
		{legacy, "without a response", plain(200, "text/event-stream", "data: "+progress+"\n\n"), false, false},
		{modern, "without a response", plain(200, "text/event-stream", "id: 1\n\n"), false, false},
		{legacy, "max_message_bytes", plain(200, "application/json", strings.Repeat("1", 1001)), false, false},
		{legacy, "max_message_bytes", plain(200, "application/json", strings.Repeat("1", 1<<20)), false, false},
		{legacy, "max_message_bytes", plain(200, "text/event-stream", "data: "+strings.Repeat("1", 1001)+"\n\n"), false, false},
		{legacy, "", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, false, false},
		{legacy, "resuming it failed: HTTP 404", func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				http.NotFound(w, r)
				return
			}
			events(w, "id: 1")
		}, false, true},
	} {
		_, err := dial(t, test.version, test.handler).send(t.Context(), "tools/call")
		if err == nil || !strings.Contains(err.Error(), test.want) ||
			errors.Is(err, sdk.ErrNotDelivered) != test.undelivered || errors.Is(err, sdk.ErrSessionExpired) != test.expired {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestABrokenStreamIsResumedAfterItsDelay(t *testing.T) {
	start := time.Now()
	got := dial(t, legacy, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + r.Header.Get("Last-Event-ID") {
		case "POST":
			events(w, "id: a\nretry: 300\ndata: "+progress)
			fmt.Fprint(w, "id: b\ndata: {")
		case "GETa":
			events(w, "id: b\ndata: "+response)
		}
	}).mustSend("tools/call")
	if took := time.Since(start); !slices.Equal(got, []string{progress, response}) || took < 300*time.Millisecond {
		t.Errorf("got %q after %v", got, took)
	}
}

func TestAServerThatAsksToBePolledIsPolledUntilItResponds(t *testing.T) {
	var polls atomic.Int32
	got := dial(t, legacy, func(w http.ResponseWriter, _ *http.Request) {
		if polls.Add(1) <= maxFruitless+2 {
			events(w, "id: a\nretry: 10\ndata:")
		} else {
			events(w, "id: b\ndata: "+response)
		}
	}).mustSend("tools/call")
	if !slices.Equal(got, []string{response}) {
		t.Errorf("got %q", got)
	}
}

func TestCancellingOrClosingAbortsTheStream(t *testing.T) {
	for _, closing := range []bool{false, true} {
		started, aborted, written := make(chan struct{}), make(chan struct{}), make(chan error)
		p := dial(t, modern, func(w http.ResponseWriter, r *http.Request) {
			events(w)
			close(started)
			<-r.Context().Done()
			close(aborted)
		})
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, err := p.send(ctx, "tools/call"); written <- err }()
		if <-started; closing {
			_ = p.Close()
		} else {
			cancel()
		}
		<-aborted
		if err := <-written; !errors.Is(err, context.Canceled) || errors.Is(err, sdk.ErrNotDelivered) {
			t.Errorf("Write = %v", err)
		}
		cancel()
	}
}

func TestTheGETStreamComesBack(t *testing.T) {
	var gets atomic.Int32
	p := dial(t, legacy, func(w http.ResponseWriter, r *http.Request) {
		switch gets.Add(1) {
		case 1:
			events(w, "id: a\ndata: first")
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			events(w, "data: after "+r.Header.Get("Last-Event-ID"))
			<-r.Context().Done()
		}
	})
	p.mustSend("notifications/initialized")
	for _, want := range []string{"first", "after a"} {
		if got, err := p.Read(t.Context()); string(got) != want {
			t.Fatalf("Read = %q, %v", got, err)
		}
	}
}

func TestACallDoesNotOvertakeTheGETStream(t *testing.T) {
	mayOpen := make(chan struct{})
	p := dial(t, legacy, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			events(w, "data: "+response)
			return
		}
		select {
		case <-mayOpen:
			events(w)
		case <-r.Context().Done():
		}
		<-r.Context().Done()
	})
	p.streamWait = time.Hour
	p.mustSend("notifications/initialized")
	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := p.send(impatient, "tools/call"); !errors.Is(err, sdk.ErrNotDelivered) {
		t.Errorf("a call before the stream was open ended with %v", err)
	}
	close(mayOpen)
	p.mustSend("tools/call")
}

func TestACallGoesAheadIfTheGETIsNeverAnswered(t *testing.T) {
	p := dial(t, legacy, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		events(w, "data: "+response)
	})
	p.mustSend("notifications/initialized")
	p.mustSend("tools/call")
}

func TestARefusedGETStreamIsLeftAlone(t *testing.T) {
	for _, refuse := range []http.HandlerFunc{plain(405, "", ""), plain(404, "", ""), plain(200, "text/html", "<html>")} {
		var gets atomic.Int32
		p := dial(t, legacy, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				gets.Add(1)
				refuse(w, r)
				return
			}
			events(w, "data: "+response)
		})
		p.mustSend("notifications/initialized")
		p.background.Wait()
		if p.mustSend("ping"); gets.Load() != 1 {
			t.Errorf("%d GET requests", gets.Load())
		}
	}
}

func TestCloseEndsTheSessionButDoesNotWaitForEver(t *testing.T) {
	deleted := make(chan string, 1)
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		deleted <- r.Method + " " + r.Header.Get(sessionHeader)
		<-r.Context().Done()
	}))
	defer s.Close()
	c, _ := Plugin().Transport.Connect(t.Context(), &sdk.Link{Server: sdk.Server{URL: s.URL}})
	c.(*conn).startSession("s1")
	_ = c.Close()
	if got := <-deleted; got != "DELETE s1" {
		t.Errorf("the server saw %q", got)
	}
}
