package redact

import "sync"

// people has the secrets that people have chosen themselves. Such a secret may be any word, so it is
// masked only in the texts that concern its owner.
type people struct {
	// own has an *index under the subject of each person who has such a secret.
	own sync.Map
	all index
}

// For returns the redactor for what one person asks, is shown, or gets from their own instance of a server.
// It masks the host's secrets and that person's, even those added later. A secret that is added to it is the
// person's alone. The empty subject has only the host's secrets. For is cheap enough to call for each text.
func (r *Redactor) For(subject string) *Redactor {
	if subject == "" {
		return r.host()
	}
	return &Redactor{view: view{of: r.host(), subject: subject}}
}

// ForEverybody returns a redactor that masks the secrets of the host and of every person. It is only for
// a text of which nobody can say whose secret it may hold, such as the output of a plugin that serves them all.
func (r *Redactor) ForEverybody() *Redactor {
	return &Redactor{view: view{of: r.host(), everybody: true}}
}

// A view says whose secrets a redactor masks besides the host's. The host's own redactor has the zero view.
type view struct {
	of        *Redactor
	subject   string
	everybody bool
}

// host returns the redactor that holds the secrets.
func (r *Redactor) host() *Redactor {
	if r.view.of != nil {
		return r.view.of
	}
	return r
}

// searched returns the indexes in which r looks, appended to room. None of them is empty.
func (r *Redactor) searched(room []*index) []*index {
	host := r.host()
	if !host.secrets.isEmpty() {
		room = append(room, &host.secrets)
	}
	var personal *index
	if r.view.everybody {
		personal = &host.people.all
	} else if r.view.subject != "" {
		own, _ := host.people.own.Load(r.view.subject)
		personal, _ = own.(*index)
	}
	if personal != nil && !personal.isEmpty() {
		room = append(room, personal)
	}
	return room
}

// written returns the indexes that take a secret which is added to r.
func (r *Redactor) written() []*index {
	host := r.host()
	if r.view.subject == "" {
		return []*index{&host.secrets}
	}
	own, _ := host.people.own.LoadOrStore(r.view.subject, new(index))
	return []*index{own.(*index), &host.people.all}
}
