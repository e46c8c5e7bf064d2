package redact_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/value"
)

func TestText(t *testing.T) {
	for _, c := range []struct {
		secrets    []string
		text, want string
	}{
		{nil, "plain", "plain"},
		{[]string{"", " \n"}, "a b\n", "a b\n"},
		{[]string{"hunter2\n"}, "xhunter2x", "x(secret)x"},
		{[]string{"abcdef", "defghi"}, "<abcdefghi>", "<(secret)>"},
		{[]string{"abab"}, "ababab", "(secret)"},
		{[]string{"{\r\n  line one\r\n}"}, "} line one {", "} (secret) {"},
		{[]string{"a\"b<c\nd e"}, `a\"b\u003cc\nd e, a\"b<c\nd e`, "(secret), (secret)"},
		{[]string{"p@ss w/rd"}, "p%40ss+w%2Frd p@ss%20w%2Frd p%40ss%20w%2Frd", "(secret) (secret) (secret)"},
		{[]string{"hunter2"}, "aHVudGVyMg== aHVudGVyMg", "(secret) (secret)"},
		{[]string{"a"}, "bad value: a.", "bad value: (secret)."},
	} {
		var filter redact.Filter
		filter.Add(c.secrets...)
		if got := filter.Text(c.text); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.secrets, c.text, got, c.want)
		}
	}
}

func TestBase64InsideLongerData(t *testing.T) {
	var filter redact.Filter
	filter.Add("correct horse battery")
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := filter.Text(base64.StdEncoding.EncodeToString([]byte(user + "correct horse battery!")))
		if before, after, ok := strings.Cut(got, value.SecretText); !ok || len(before) > 6 || len(after) > 5 {
			t.Errorf("after %q: %s", user, got)
		}
	}
}

func TestAddValueTakesOnlyWhatIsSecret(t *testing.T) {
	var filter redact.Filter
	inner := value.Map(map[string]value.Value{"list": value.List(value.String("deep"), value.Int(4711), value.Bool(true))})
	filter.AddValue(value.List(value.String("open"), inner.Secret()))
	if got := filter.Text("open deep 4711 true"); got != "open (secret) (secret) true" {
		t.Error(got)
	}
}
