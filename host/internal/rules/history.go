package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const historyVersion = 1

// A History is one person's labels and rates, as replicas store them. It is for one goroutine.
type History struct {
	Rates  Rates
	labels *Labels
}

type storedHistory struct {
	Version int            `json:"version"`
	Labels  []label        `json:"labels,omitempty"`
	Windows []storedWindow `json:"rates,omitempty"`
}

type storedWindow struct {
	Rule    string `json:"rule"`
	Subject string `json:"subject,omitempty"`
	Name    string `json:"name,omitempty"`
	window
}

// DecodeHistory takes nil for one that is empty.
func DecodeHistory(data []byte) (*History, error) {
	var stored storedHistory
	if data != nil {
		if err := json.Unmarshal(data, &stored); err != nil {
			return nil, fmt.Errorf("the stored labels and rates are damaged: %w", err)
		} else if stored.Version > historyVersion {
			return nil, fmt.Errorf("the stored labels and rates have format %d, from a newer Mooring", stored.Version)
		}
	}
	h := &History{Rates: Rates{windows: map[windowKey]*window{}, coarse: true}, labels: &Labels{stored.Labels}}
	for _, w := range stored.Windows {
		h.Rates.windows[windowKey{w.Rule, Caller{Subject: w.Subject, Name: w.Name}}] = &w.window
	}
	return h, nil
}

// Encode gives the history the labels of seen, which must have merged it, and leaves out what no longer counts.
func (h *History) Encode(seen *Seen) ([]byte, error) {
	stored := storedHistory{Version: historyVersion}
	if h.labels = seen.Now(); h.labels != nil {
		stored.Labels = slices.DeleteFunc(slices.Clone(h.labels.all), func(l label) bool { return !l.isRetained() })
	}
	for key, w := range h.Rates.windows {
		if time.Now().Before(w.ends()) {
			stored.Windows = append(stored.Windows, storedWindow{key.rule, key.Subject, key.Name, *w})
		}
	}
	return json.Marshal(stored)
}

// Merge adds the labels of a history that has been read from the store, or written to it.
func (s *Seen) Merge(h *History) {
	s.stored.Store(h.labels)
	for h.labels != nil {
		was := s.Now()
		next := was
		for _, l := range h.labels.all {
			next = next.merged(l)
		}
		if s.current.CompareAndSwap(was, next) {
			return
		}
	}
}

// IsStored reports whether to mark these labels for a call would add nothing to what the store has.
func (s *Seen) IsStored(names []string, call uint64) bool {
	stored := s.stored.Load()
	return !slices.ContainsFunc(names, func(name string) bool { return s.with(stored, name, call) != stored })
}

// merged returns ls itself if l adds nothing to it.
func (ls *Labels) merged(l label) *Labels {
	var all []label
	if ls != nil {
		all = ls.all
	}
	i := slices.IndexFunc(all, func(own label) bool { return own.Name == l.Name })
	switch {
	case !l.isRetained():
		return ls
	case i < 0:
		return &Labels{append(slices.Clip(all), l)}
	}
	own := all[i]
	if own.isRetained() && own.By != l.By {
		l.By = 0
	}
	if !l.Until.After(own.Until) {
		l.Until = own.Until
	}
	if l.By == own.By && l.Until.Equal(own.Until) {
		return ls
	}
	all = slices.Clone(all)
	all[i] = l
	return &Labels{all}
}
