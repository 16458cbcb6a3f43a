package use

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

// sendFlags are the flags of every command that has a server do something.
type sendFlags struct {
	saveTo string
	yes    bool
}

func (f *sendFlags) addTo(cmd *cobra.Command, noun string) {
	cmd.Flags().StringVar(&f.saveTo, "save-to", "",
		"the `folder` for images and other binary content (default the temporary folder)")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "approve this "+noun)
}

// prepare applies --yes, and makes the folder of --save-to. To fail now is better than to fail with the result in hand.
func (f *sendFlags) prepare(src *source.Source) error {
	if f.yes {
		src.Caller.Approver = preapproved{}
	}
	if f.saveTo == "" {
		return nil
	}
	return os.MkdirAll(f.saveTo, 0o755)
}

// preapproved is the operator's --yes.
type preapproved struct{}

func (preapproved) Approve(context.Context, sdk.Approval) (sdk.Decision, error) {
	return sdk.Decision{Allow: true, By: audit.LocalUser() + " with --yes"}, nil
}
