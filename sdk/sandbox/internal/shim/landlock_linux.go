package shim

import (
	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/mooring/mooring/sdk/sandbox/internal/layout"
)

const (
	readFile  = ll.AccessFSReadFile | ll.AccessFSExecute
	writeFile = readFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	readDir   = readFile | ll.AccessFSReadDir
	// Making device nodes is left out: root could reach a disk through one.
	writeDir = readDir | writeFile | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeFifo | ll.AccessFSMakeSock
)

// enterLandlock confines the calling thread.
func enterLandlock(o Orders) error {
	// Later versions confine UDP, and so DNS.
	versions := []landlock.Config{
		landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8,
		landlock.V9,
	}
	config := versions[min(int(o.ABI), len(versions))-1]
	var rules []landlock.Rule
	for _, rule := range o.Files.Rules {
		// An entry of a folder may have gone since the folder was listed.
		rules = append(rules, landlock.PathAccess(rightsOf(rule)&config.HandledAccessFS, rule.Path).IgnoreIfMissing())
	}
	if o.AnyTCP {
		config.HandledAccessNet = 0
	} else if o.ABI.LimitsTCP() {
		for _, port := range o.TCP {
			rules = append(rules, landlock.ConnectTCP(port), landlock.BindTCP(port))
		}
	}
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	return ll.LandlockRestrictSelf(ruleset, flags)
}

func rightsOf(rule layout.Rule) landlock.AccessFSSet {
	switch {
	case rule.Access == layout.List:
		return ll.AccessFSReadDir
	case rule.Access == layout.Read && rule.IsDir:
		return readDir
	case rule.Access == layout.Read:
		return readFile
	case rule.IsDir:
		return writeDir
	}
	return writeFile
}
