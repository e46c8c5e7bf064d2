package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "FORMAT" }

func (c choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("use %s", either(c.allowed))
	}
	*c.value = text
	return nil
}

func either(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// formatFlag adds --format. The first format is the default.
func formatFlag(cmd *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	cmd.Flags().Var(choice{value, formats}, "format", "Write "+either(formats))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// count is a flag that takes a whole number above zero.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "N" }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("use a whole number, 1 or more")
	}
	*c = count(n)
	return nil
}

// patience is a flag that takes a duration of zero or more.
type patience time.Duration

func (p *patience) String() string { return time.Duration(*p).String() }
func (p *patience) Type() string   { return "duration" }

func (p *patience) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New("use a duration, such as 30s or 5m")
	}
	*p = patience(d)
	return nil
}

func lockTimeoutFlag(cmd *cobra.Command, value *time.Duration) {
	cmd.Flags().Var((*patience)(value), "lock-timeout", "Wait this long for a stack that another run has locked")
}

// nonEmpty is a flag for which an empty value, as an unset variable in a script gives, must not mean "not given".
type nonEmpty string

func (n *nonEmpty) String() string { return string(*n) }
func (n *nonEmpty) Type() string   { return "string" }

func (n *nonEmpty) Set(text string) error {
	if text == "" {
		return errors.New("it is empty")
	}
	*n = nonEmpty(text)
	return nil
}

func textFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().Var((*nonEmpty)(value), name, usage)
}

func messageFlag(cmd *cobra.Command, value *string) {
	cmd.Flags().StringVarP(value, "message", "m", "", "Say why, as `TEXT` for the stack's history")
}

func ordersFlag(cmd *cobra.Command, value *string) {
	textFlag(cmd, value, "orders", "Take the user files from `DIR`, and the rest from the platform's folder")
	_ = cmd.MarkFlagDirname("orders")
}

// needs checks the number of arguments, and says what is missing. most is -1 for no limit.
func needs(what string, least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%s takes %s, and not also %q", cmd.Name(), what, args[most])
		}
		return nil
	}
}
