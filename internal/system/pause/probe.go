package pause

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/shell"
)

// client does not follow redirects: the 200 of a login page must not pass for the answer.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// probe asks once. Its error holds no secret.
func (p Pause) probe(ctx context.Context, dir string) error {
	if address := p.Until.Get("http"); !address.IsNull() {
		return p.get(ctx, address)
	}
	command := shell.FromValue(p.Until.Get("run"), p.Until.Get("environment"))
	command.Dir = dir
	_, err := shell.Run(ctx, command)
	return err
}

func (p Pause) get(ctx context.Context, address value.Value) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.Text(), nil)
	if err != nil {
		return errors.New("that is not a valid URL")
	}
	request.Close = true // the next answer may have to come from another server behind the name
	response, err := client.Do(request)
	if err != nil {
		if address.IsSecret() {
			return errors.New("no HTTP response") // the reason would name the host
		}
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			return wrapper.Err
		}
		return err
	}
	_ = response.Body.Close()
	if strconv.Itoa(response.StatusCode) != p.status().Text() {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

func (p Pause) status() value.Value {
	if status := p.Until.Get("status"); !status.IsNull() {
		return status
	}
	return value.Int(http.StatusOK)
}

// Condition is what the pause waits for, on one line and without secrets, to follow the word "until".
// It is empty for a plain delay.
func (p Pause) Condition() string {
	address, run := p.Until.Get("http"), p.Until.Get("run")
	switch {
	case p.Until.IsNull():
		return ""
	case p.Until.Kind() == value.KindUnknown:
		return value.UnknownText
	case !address.IsNull():
		text := shown(address)
		if parsed, err := url.Parse(text); err == nil && parsed.User != nil {
			text = parsed.Redacted()
		}
		return text + " answers " + shown(p.status())
	case run.Kind() != value.KindList:
		return "`" + shown(run) + "` succeeds"
	}
	words := make([]string, run.Len())
	for i, argument := range run.Items() {
		words[i] = shown(argument)
	}
	return "`" + strings.Join(words, " ") + "` succeeds"
}

func shown(v value.Value) string {
	switch {
	case v.IsSecret():
		return value.SecretText
	case !v.Known():
		return value.UnknownText
	}
	return strings.Join(strings.FieldsFunc(v.Text(), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
