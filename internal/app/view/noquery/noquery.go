// Package noquery keeps platc from querying the terminal as it starts. Import it for that effect.
//
// Pulumi imports Bubble Tea v1, whose init asks the terminal for its background colour. That eats
// what the user has typed, and stalls for five seconds where no answer comes. It does not ask where
// CI is set, so package early sets CI before that init, and this package puts it back after it.
package noquery

import (
	// Imported so that its init has run before ours.
	_ "github.com/charmbracelet/bubbletea"

	"github.com/platc/platc/internal/app/view/noquery/early"
)

func init() { early.Restore() }
