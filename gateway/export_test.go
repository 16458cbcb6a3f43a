package gateway

// EndGrace has the subscriptions of unused sessions lapse now.
func (h *Handler) EndGrace() {
	for _, secret := range *h.secrets.Load() {
		holder := secret.holder
		holder.sessions.mu.Lock()
		for _, s := range holder.sessions.byID {
			if s.unused != nil && s.unused.Stop() {
				s.client.suspendSubscriptions()
			}
		}
		holder.sessions.mu.Unlock()
	}
}
