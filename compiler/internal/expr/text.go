package expr

import (
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// The functions here write a number as ${…} does inside text: as it was spelled, and never with an exponent.

func spell(convert operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if args[0].isScalar() {
			return str(args[0].Text())
		}
		return convert(e, name, args)
	}
}

func join(e *evaluator, name string, args []val) val {
	separator := str("")
	if len(args) > 1 {
		separator = args[1]
	}
	if !args[0].is(value.KindList) || !separator.is(value.KindString) {
		return mismatch(name, args...)
	}
	if !e.spendEach(args[0].Len(), len(separator.Text())) {
		return tooCostly()
	}
	texts := make([]string, 0, args[0].Len())
	for _, item := range args[0].entries() {
		if !item.isScalar() {
			return mismatch(name, item).helpf("every item must be a string, a number or a boolean")
		}
		texts = append(texts, item.Text())
	}
	return str(strings.Join(texts, separator.Text()))
}

// format hands CEL's format each argument in the type that its clause calls for.
func format(celFormat operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if !args[1].is(value.KindList) {
			return mismatch(name, args...)
		}
		items, rest := args[1].parts(), args[0].Text()
		for i := 0; i < len(items); {
			_, rest, _ = strings.Cut(rest, "%")
			if rest = strings.TrimLeft(rest, ".0123456789"); rest == "" {
				break
			}
			verb := rest[0]
			if rest = rest[1:]; verb == '%' {
				continue
			}
			if verb == 's' && items[i].isScalar() {
				items[i] = str(items[i].Text())
			} else if items[i].is(value.KindInt) {
				items[i].extra = nil
			}
			i++
		}
		return celFormat(e, name, []val{args[0], listOf(items)})
	}
}
