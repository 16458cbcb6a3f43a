package config

// OffersResources reports whether clients may reach the server's resources.
func (s *Server) OffersResources() bool { return s.offers(s.Resources, s.Tools.Resources) }

// OffersPrompts reports whether clients may reach the server's prompts.
func (s *Server) OffersPrompts() bool { return s.offers(s.Prompts, s.Tools.Prompts) }

// offers is false by default for an entry that restricts its tools, since a resource or a
// prompt may give what the operator meant to keep back.
func (s *Server) offers(f Filter, utilityTools bool) bool {
	if f.Enabled != nil {
		return *f.Enabled
	}
	filtered := s.Tools.Include != nil || len(s.Tools.Exclude) > 0
	restricted := filtered || len(s.Tools.Approve) > 0 || s.Approval != ApproveNever
	return !restricted || utilityTools || f.Include != nil || len(f.Exclude) > 0
}

// freezeOffers keeps off what is off by default, since a filter that another layer adds would turn it on.
// thaw goes back to the default where that is still off.
func (s *Server) freezeOffers() (thaw func()) {
	resources, prompts := s.Resources.freeze(s.OffersResources), s.Prompts.freeze(s.OffersPrompts)
	return func() {
		resources()
		prompts()
	}
}

func (f *Filter) freeze(isOn func() bool) (thaw func()) {
	if f.Enabled != nil || isOn() {
		return func() {}
	}
	f.Enabled = new(false)
	return func() {
		if f.Enabled = nil; isOn() {
			f.Enabled = new(false)
		}
	}
}
