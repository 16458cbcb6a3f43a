package control

import (
	"cmp"
	"slices"

	"github.com/mooring/mooring/host"
)

// A WindowReport describes one process of an agent that has streams open.
type WindowReport struct {
	Agent  string `json:"agent"`
	Folder string `json:"folder"`
	PID    int    `json:"pid"`
	// Worker is the id of the process that serves those streams.
	Worker int `json:"worker"`
	// Servers are those that a stream is alone. Running are those of which the window has an instance of its own.
	Servers []string `json:"servers"`
	Running []string `json:"running"`
}

func windowsOf(s *Server, servers []host.ServerReport) []WindowReport {
	var reports []WindowReport
	for _, req := range s.Worker.Attached() {
		i := slices.IndexFunc(reports, func(r WindowReport) bool {
			return r.PID == req.Window.PID && r.Folder == req.Project
		})
		if i < 0 {
			i = len(reports)
			reports = append(reports, WindowReport{
				Agent:   cmp.Or(req.Agent, req.Window.Program),
				Folder:  req.Project,
				PID:     req.Window.PID,
				Worker:  s.Process.PID,
				Running: runningFor(req.Window.String(), servers),
			})
		}
		if req.Only != "" {
			reports[i].Servers = append(reports[i].Servers, req.Only)
			slices.Sort(reports[i].Servers)
		}
	}
	slices.SortFunc(reports, func(a, b WindowReport) int { return cmp.Compare(a.PID, b.PID) })
	return reports
}

func runningFor(session string, servers []host.ServerReport) (names []string) {
	for _, s := range servers {
		if slices.ContainsFunc(s.Instances, func(in host.InstanceReport) bool { return in.Session == session }) {
			names = append(names, s.Name)
		}
	}
	return names
}
