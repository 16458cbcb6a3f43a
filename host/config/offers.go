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
func (s *Server) freezeOffers() {
	if !s.OffersResources() {
		s.Resources.Enabled = new(false)
	}
	if !s.OffersPrompts() {
		s.Prompts.Enabled = new(false)
	}
}
