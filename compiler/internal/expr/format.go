package expr

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/value"
)

// format hands CEL's format each argument in the type that its clause calls for. CEL has no widths, as in %02d,
// so such a clause is worked out by itself, padded, and handed on as text.
func format(celFormat operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if !args[0].is(value.KindString) || !args[1].is(value.KindList) {
			return mismatch(name, args...)
		}
		var layout strings.Builder
		items, rest := args[1].parts(), args[0].Text()
		for i := 0; i < len(items); {
			before, after, _ := strings.Cut(rest, "%")
			unpadded := strings.TrimLeft(strings.TrimPrefix(after, "-"), "0123456789")
			verb := strings.TrimLeft(unpadded, ".0123456789")
			if verb == "" {
				break
			}
			width, clause := after[:len(after)-len(unpadded)], "%"+unpadded[:len(unpadded)-len(verb)+1]
			layout.WriteString(before)
			if rest = verb[1:]; verb[0] == '%' {
				layout.WriteString("%" + width + clause[1:])
				continue
			}
			if verb[0] == 's' && items[i].isScalar() {
				items[i] = str(items[i].Text())
			} else if items[i].is(value.KindInt) {
				items[i].extra = nil
			}
			if width != "" {
				if items[i] = e.padded(celFormat(e, name, []val{str(clause), listOf(items[i : i+1])}), width); items[i].err != nil {
					return items[i]
				}
				clause = "%s"
			}
			layout.WriteString(clause)
			i++
		}
		return celFormat(e, name, []val{str(layout.String() + rest), listOf(items)})
	}
}

// padded makes text as wide as 5, 05 or -5 asks for.
func (e *evaluator) padded(v val, width string) val {
	if v.err != nil {
		return v
	}
	// A width that is out of range comes back as the largest int.
	wanted, _ := strconv.Atoi(strings.TrimPrefix(width, "-"))
	if !e.spend(itemCost) || !e.spend(wanted) {
		return tooCostly()
	}
	text := v.Text()
	lacking := max(wanted-utf8.RuneCountInString(text), 0)
	switch width[0] {
	case '-':
		return str(text + strings.Repeat(" ", lacking))
	case '0':
		digits := strings.TrimPrefix(text, "-")
		return str(text[:len(text)-len(digits)] + strings.Repeat("0", lacking) + digits)
	}
	return str(strings.Repeat(" ", lacking) + text)
}
