package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/value"
)

type outputOptions struct {
	stack, format string
	showSecrets   bool
}

func newOutputCommand(a *app) *cobra.Command {
	var o outputOptions
	cmd := &cobra.Command{
		Use:   "output STACK",
		Short: "Show a stack's outputs, by component",
		Example: `  platc output user1/prod
  platc output user1/prod --format json --show-secrets | jq -r .airflow.url`,
		Args:              needs("one STACK, such as user1/prod", 1, 1),
		ValidArgsFunction: byPosition(a.completeStacks()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stack = args[0]
			return runOutput(cmd.Context(), a, o)
		},
	}
	formatFlag(cmd, &o.format, "text", "json")
	cmd.Flags().BoolVar(&o.showSecrets, "show-secrets", false, "Show secrets as they are")
	return cmd
}

func runOutput(ctx context.Context, a *app, o outputOptions) error {
	name, stack, err := a.openStack(ctx, o.stack)
	if err != nil {
		return err
	}
	outputs, err := stack.Outputs(ctx)
	if err != nil {
		return err
	}
	if outputs.Len() == 0 {
		fmt.Fprintf(a.errOut, "%s has no outputs.\n", name)
	}
	plain := value.Value.Masked
	if o.showSecrets {
		plain = value.Value.Revealed
	}
	shown := map[string]map[string]any{}
	var text strings.Builder
	for _, component := range outputs.Keys() {
		shown[component] = map[string]any{}
		var rows [][]string
		for _, key := range outputs.Get(component).Keys() {
			shown[component][key] = plain(outputs.Get(component).Get(key))
			rows = append(rows, []string{"  " + key, oneLine(shown[component][key])})
		}
		if len(rows) > 0 {
			fmt.Fprintln(&text, view.Escape(component))
			// Without a width nothing wraps, so a value can be copied whole.
			_ = view.Table(&text, nil, rows, view.Style{})
		}
	}
	if o.format == "json" {
		return a.writeJSON(shown)
	}
	_, err = io.WriteString(a.out, text.String())
	return written(err)
}

// oneLine gives text as it is, and anything else as JSON.
func oneLine(data any) string {
	if text, ok := data.(string); ok {
		return text
	}
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data) // it was decoded from JSON
	return strings.TrimSuffix(line.String(), "\n")
}

func (a *app) writeJSON(data any) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return written(encoder.Encode(data))
}
