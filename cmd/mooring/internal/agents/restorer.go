package agents

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
)

// A Keychain fetches a secret from the default store of a config.
type Keychain func(*config.Config, config.SecretKey) (string, error)

// A restorer has entries start their servers directly again.
type restorer struct {
	agent    Agent
	keychain Keychain
	out      *Outcome
	// writers has one for each config that has been read, by its path and its project.
	writers map[string]*directWriter
}

func newRestorer(a Agent, keychain Keychain, out *Outcome) *restorer {
	return &restorer{agent: a, keychain: keychain, out: out, writers: map[string]*directWriter{}}
}

// giveBack turns an installed entry into what it was before.
func (r *restorer) giveBack(e entry) {
	if e.recorded() == nil {
		r.writeBack(e)
		return
	}
	if original, existed := e.original(); existed {
		e.replace(original)
		r.out.PutBack = append(r.out.PutBack, e.name)
	} else {
		r.remove(e)
	}
	e.forget()
}

func (r *restorer) remove(e entry) {
	e.cut()
	r.out.Removed = append(r.out.Removed, e.name)
}

// writerFor returns nil if the entry's config cannot be read. It then removes the entry if the config is gone for good.
func (r *restorer) writerFor(e entry) *directWriter {
	path := e.launch.config + "\x00" + e.project()
	if w := r.writers[path]; w != nil {
		return w
	}
	cfg, err := e.launch.load(e.project())
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, config.ErrNoLayers):
		r.remove(e)
		r.out.note("%v is removed, since there is neither a record nor a config to write it back from", e)
	case err != nil:
		r.out.note("%v still starts Mooring, since its config is not valid; see: %s", e, e.launch.validation())
	default:
		r.writers[path] = newDirectWriter(r.agent, cfg, r.keychain)
	}
	return r.writers[path]
}

// writeBack gives an installed entry that has no record the connection that its server has in the config.
func (r *restorer) writeBack(e entry) {
	if e.launch.onlyIn != nil && e.section.folder == "" {
		r.remove(e) // A direct entry would give every folder a project's server.
		return
	}
	w := r.writerFor(e)
	if w == nil {
		return
	}
	s, isInConfig := w.servers[e.launch.server]
	if !isInConfig && merge.Waits(w.config, e.launch.server) {
		r.out.note("%v still starts Mooring, since its server waits for trust", e)
		return
	} else if !isInConfig || s.Err != nil || !r.agent.mayHave(s) && !e.server.Disabled {
		r.remove(e) // The agent did not get the server.
		return
	}
	fields, err := r.connection(w, e, s)
	if err != nil {
		r.out.note("%v still starts Mooring, since %v", e, err)
		return
	}
	e.amend(connectionKeys, fields)
	r.out.PutBack = append(r.out.PutBack, e.name)
}

// spread gives the agent a direct entry for each server of a combined entry that has no record. That entry stays if
// some server cannot have one.
func (r *restorer) spread(combined entry) {
	w := r.writerFor(combined)
	if w == nil {
		return
	}
	section, endpoints := combined.section, map[string]bool{}
	for _, e := range section.file.entries() {
		endpoints[endpointOf(e.server)] = true
	}
	var unwritten []string
	for _, s := range w.config.Servers {
		name := entryNameFor(s.Name)
		if !combined.launch.covers(s) || !r.agent.mayHave(s) || section.document.Has(name) || endpoints[endpointOf(s)] {
			continue
		}
		fields, err := r.connection(w, combined, s)
		if err == nil && merge.CountLimits(s) > 0 {
			err = errors.New("it would lose its filters or other limits")
		}
		if err != nil {
			unwritten = append(unwritten, s.Name)
			r.out.note("%q is not written back, since %v", s.Name, err)
			continue
		}
		section.add(name, append(fields, r.agent.dialect.named(name)...))
		r.out.PutBack = append(r.out.PutBack, name)
	}
	if unwritten == nil {
		combined.cut()
		return
	}
	l := combined.launch
	l.only, l.except = slices.Sorted(slices.Values(unwritten)), nil
	combined.amend(nil, r.agent.dialect.starting(l.program, l.args()))
	r.out.note("%v still starts Mooring, for those servers alone", combined)
}

// connection returns the fields that reach a server directly. A file that gets a credential is made private.
func (r *restorer) connection(w *directWriter, in entry, s config.Server) ([]edit.Field, error) {
	if i := slices.IndexFunc(w.config.Layers(), func(l config.Layer) bool { return l.Path == s.Layer }); i >= 0 &&
		w.config.Layers()[i].Kind == config.ManagedLayer {
		return nil, errors.New("its server is the managed layer's")
	} else if r.agent.project != "" && s.Layer == "" {
		return nil, errors.New("its server is in your own config, and the file is the project's")
	}
	fields, secrets, err := w.fields(s, envOf(in.values()[r.agent.dialect.env]))
	if err == nil && secrets != nil {
		f := in.section.file
		f.secrets, f.disk.Private = append(f.secrets, secrets...), true
		r.out.note("the stored credentials of %q are back in %s, which only you can read", s.Name, f.disk.Path)
	}
	return fields, err
}
