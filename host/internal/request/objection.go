package request

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// PolicyPrefix tells a policy from a rule, where either is named.
const PolicyPrefix = "policy:"

// An Objection is a rule's or a policy's. As an error, it is why a request was denied.
type Objection struct {
	Rule, Reason string
	// Recorded is the part of Reason that can quote no argument.
	Recorded string
}

func (o Objection) Error() string { return o.Reason }

// Source names the rule or the policy in a sentence.
func (o Objection) Source() string {
	if plugin, isPolicy := strings.CutPrefix(o.Rule, PolicyPrefix); isPolicy {
		return fmt.Sprintf("the policy %q", plugin)
	}
	return fmt.Sprintf("the rule %q", o.Rule)
}

// Verdicts records which rules have objected to a request, and which of them a person has overruled. Its methods
// may be called concurrently, since a server's questions are answered on other goroutines.
type Verdicts struct {
	mu       sync.Mutex
	last     string
	approver string
	waived   []Objection
}

// Note records the rule that has denied the request, or asks about it.
func (v *Verdicts) Note(rule string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.last = rule
}

// Last returns the rule that was noted last, or "".
func (v *Verdicts) Last() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.last
}

// Waive records that somebody has approved the request, and so has overruled these objections.
func (v *Verdicts) Waive(approver string, asks []Objection) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.approver, v.waived = approver, append(v.waived, asks...)
}

// Approver returns who has approved the request last, or "".
func (v *Verdicts) Approver() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.approver
}

// Waived returns the objections that have been overruled.
func (v *Verdicts) Waived() []Objection {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.waived)
}

// Revoke undoes every waiver.
func (v *Verdicts) Revoke() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.approver, v.waived = "", nil
}

// IsWaived takes the name of a rule or a policy.
func (v *Verdicts) IsWaived(rule string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.ContainsFunc(v.waived, func(o Objection) bool { return o.Rule == rule })
}

// Unwaived removes from asks the objections that have been overruled.
func (v *Verdicts) Unwaived(asks []Objection) []Objection {
	return slices.DeleteFunc(asks, func(o Objection) bool { return v.IsWaived(o.Rule) })
}
