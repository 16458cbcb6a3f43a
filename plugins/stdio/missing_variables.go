package stdio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// lastLines keeps the start of each of the last lines that a server wrote to stderr.
type lastLines struct {
	lines [20][]byte
	count int
}

func (l *lastLines) add(line string) {
	const longest = 1 << 10
	if len(line) > 0 {
		slot := &l.lines[l.count%len(l.lines)]
		*slot = append((*slot)[:0], line[:min(len(line), longest)]...)
		l.count++
	}
}

// missingCredentials returns the credential variables that the lines mention and env lacks, the latest first.
func (l *lastLines) missingCredentials(env []string) (names []string) {
	const most = 3
	word := regexp.MustCompile(`\b[A-Z][A-Z0-9_]{4,63}\b`)
	credential := regexp.MustCompile(`.(TOKEN|SECRET|PASSWORD|APIKEY)$|_(KEY|PAT|PASS|PWD|DSN|CREDENTIALS?|AUTH)(_|$)`)
	// These begin an error's code, or a variable that no server can be passed.
	other := regexp.MustCompile(`^(ERR|ERROR|INVALID|MISSING|EXPIRED|UNEXPECTED|BAD|NO|MOORING)_`)
	for i := l.count - 1; i >= max(l.count-len(l.lines), 0); i-- {
		for _, name := range word.FindAllString(string(l.lines[i%len(l.lines)]), -1) {
			isVariable := credential.MatchString(name) && !other.MatchString(name)
			isGiven := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
			if isVariable && !isGiven && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names[:min(len(names), most)]
}

// withAdvice tells how to pass the variables that a server which has exited may have lacked.
func withAdvice(status error, missing []string) error {
	if len(missing) == 0 {
		return status
	}
	const advice = "%w; if it needs %s, export that where Mooring runs and add it to the entry's pass_env, " +
		"or set it in the entry's env"
	return fmt.Errorf(advice, status, strings.Join(missing, " or "))
}
