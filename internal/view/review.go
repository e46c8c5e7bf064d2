package view

import (
	"context"
	"io"

	"github.com/platc/platc/internal/plan"
)

// Review asks for approval of a plan that the caller has printed.
func Review(ctx context.Context, in io.Reader, out io.Writer, p *plan.Plan, s Style) (approved bool, err error) {
	return Confirm(ctx, in, out, "Apply this plan? [y/N]", "y")
}
