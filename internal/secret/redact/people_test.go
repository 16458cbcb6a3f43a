package redact

import (
	"fmt"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestAPersonsSecretIsMaskedOnlyForThatPerson(t *testing.T) {
	const text = "of-the-host of-ann-alone of%2Dbob%2Dalone"
	r := new(Redactor)
	ann := r.For("ann")
	r.For("ann").Add("key", "of-ann-alone")
	r.For("bob").Rotating("server").Add("key", "of-bob-alone")
	r.Add("key", "of-the-host")

	expect.Equal(t, r.String(text), "REDACTED of-ann-alone of%2Dbob%2Dalone")
	expect.Equal(t, r.For("cy").String(text), r.String(text))
	expect.Equal(t, ann.String(text), "REDACTED REDACTED of%2Dbob%2Dalone")
	expect.Equal(t, ann.For("bob").String(text), "REDACTED of-ann-alone REDACTED")
	expect.Equal(t, r.ForEverybody().String(text), "REDACTED REDACTED REDACTED")
	expect.Equal(t, ann.Excerpt("it was cut in of-ann-al", 22), "it was cut in REDACTED")
}

func TestAPersonsSecretsAreBoundedAndDisplaceNobodyElses(t *testing.T) {
	r := new(Redactor)
	r.For("bob").Add("key", "the-same-key")
	r.For("ann").Add("key", "the-same-key")
	for i := range 10 * maxValues {
		r.For("ann").Add("key", fmt.Sprintf("key-%08d", i))
	}
	expect.Equal(t, r.people.all.tree.Len(), maxValues+1)
	expect.Equal(t, r.For("bob").String("the-same-key"), Mask)
	expect.Equal(t, r.ForEverybody().String("the-same-key"), Mask)
}
