package audit

import (
	"os"
	"os/user"
)

// LocalUser names the person who runs this process.
func LocalUser() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	} else if name := os.Getenv("USER"); name != "" {
		return name
	}
	return "the local user"
}
