package account

// A message is a [report] in words.
type message struct {
	Text      string
	IsFailure bool
}

// codeReport returns how the person's latest login with a code has ended, or the zero value.
func (s *standing) codeReport() report {
	if s.code == nil || !s.code.Ended {
		return report{}
	}
	return report{Server: s.server.Name, Deed: linking, Cause: s.code.Cause}
}

// message returns nil for a report that is no longer true, as when a person has gone back to an earlier page.
func (s *standing) message(told report) *message {
	name := s.server.Name
	failure := func(lead string) *message { return &message{lead + told.Cause.explain(name), true} }
	switch hasFailed := told.Cause != ""; {
	case hasFailed && told.Deed == "":
		return failure("")
	case told.Deed == linking && s.isLinked() && (!hasFailed || !s.isAsked):
		return s.success(name + " is linked.")
	case told.Deed == linking && hasFailed && !s.code.isRunning():
		return failure(name + " was not linked. ")
	case told.Deed == savingKeys && hasFailed:
		return failure("Nothing was saved. " + told.Detail + " ")
	case told.Deed == savingKeys && !s.lacksKeys():
		return s.success("Your key for " + name + " is saved.")
	case told.Deed == unlinking && s.err == nil && !s.holdsAnything():
		return &message{Text: name + " is unlinked. Your agents no longer use your account there."}
	case told.Deed == unlinking && hasFailed && s.hasUnrevoked() && !s.isLinked():
		return failure("Your agents no longer use your account, but the link was not revoked. ")
	case told.Deed == unlinking && hasFailed:
		return failure(name + " was not unlinked. ")
	case told.Deed == cancelling && !s.code.isRunning() && !s.isLinked():
		return &message{Text: "That was cancelled, and nothing was linked."}
	}
	return nil
}

// success sends a person back to their agent only if that will work.
func (s *standing) success(text string) *message {
	switch {
	case s.isRefused():
		return &message{text + " But the server does not accept it. Check it, and try again.", true}
	case s.isReady() && !s.isDown() && s.offer != notOffered:
		text += " You can return to your agent."
	}
	return &message{Text: text}
}
