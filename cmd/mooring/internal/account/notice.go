package account

import "net/http"

// A notice is a page that only says something. As an error, it says why nothing was done.
type notice struct {
	Status      int
	Title, Text string
	// Next is what the person most likely wants, and Other is another way on. Either may be nil.
	Next, Other *action
}

// An action leads to a path of the page, or to a whole URL.
type action struct{ Label, URL string }

func (n *notice) Error() string { return n.Title }

var (
	toServers = &action{"See your servers", Path}

	noSuchPage = &notice{
		Status: http.StatusNotFound,
		Title:  "There is no such page",
		Next:   toServers,
	}
	unknownServer = &notice{
		Status: http.StatusNotFound,
		Title:  "You have no such server",
		Text:   "It may have been switched off, or no longer be given to you. Nothing was changed.",
		Next:   toServers,
	}
	brokenLink = &notice{
		Status: http.StatusNotFound,
		Title:  "This link is not whole",
		Text:   "Copy all of it, ask your agent for a new one, or link the server from your page.",
		Next:   toServers,
	}
	expiredLink = &notice{
		Status: http.StatusGone,
		Title:  "This link has expired",
		Text:   "Ask your agent again, or link the server from your page.",
		Next:   toServers,
	}
	usedLink = &notice{
		Status: http.StatusGone,
		Title:  "This link has been used",
		Text:   "The account that it linked is no longer linked. You can link one from your page.",
		Next:   toServers,
	}
	strangeAnswer = &notice{
		Status: http.StatusForbidden,
		Title:  "Nothing was linked",
		Text:   "This answer is not to a request of yours. If another person sent it to you, do not go on.",
		Next:   toServers,
	}
)
