package shape

import "github.com/platc/platc/internal/model/value"

// SpellingMatters reports whether an unquoted scalar can deploy something other than its JSON would:
//
//	1.10, 2.0, True   read so inside text, where JSON has 1.1, 2 and true
//	yes, +49          become a boolean or a number where one is wanted, which "yes" and "+49" do not
//
// Every digest of what was written must tell those apart.
func SpellingMatters(v value.Value) bool {
	text, unquoted := v.Spelling()
	switch {
	case !unquoted || v.IsNull():
		return false
	case v.Kind() != value.KindString:
		return text != value.From(v.Revealed()).Text()
	}
	for _, kind := range [...]Kind{Boolean, Number} {
		if converted, ok := convert(kind, v, scope{}); ok && !inexact(converted) {
			return true
		}
	}
	return false
}
