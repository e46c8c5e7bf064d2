package expr

import (
	"crypto/md5"
	"encoding/hex"
	"net/url"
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

func trimAffix(_ *evaluator, name string, args []val) val {
	switch {
	case !args[0].is(value.KindString) || !args[1].is(value.KindString):
		return mismatch(name, args...)
	case name == "trimPrefix":
		return str(strings.TrimPrefix(args[0].Text(), args[1].Text()))
	}
	return str(strings.TrimSuffix(args[0].Text(), args[1].Text()))
}

// indent leaves the first line as it is, as Terraform's does: that one stands where the ${…} stood.
func indent(e *evaluator, name string, args []val) val {
	spaces, text := args[0], args[1]
	switch {
	case !spaces.is(value.KindInt) || !text.is(value.KindString):
		return mismatch(name, args...).helpf("write it as indent(2, text)")
	case spaces.AsInt() < 0:
		return failf("cannot indent by %s spaces", quoted(spaces))
	case !e.spendEach(strings.Count(text.Text(), "\n")+1, int(min(spaces.AsInt(), costLimit))+4):
		return tooCostly()
	}
	return str(strings.ReplaceAll(text.Text(), "\n", "\n"+strings.Repeat(" ", int(spaces.AsInt()))))
}

func urlEncode(e *evaluator, name string, args []val) val {
	switch {
	case !args[0].isScalar() && !args[0].isBytes():
		return mismatch(name, args...)
	case !e.spendEach(len(args[0].Text()), len("%00")):
		return tooCostly()
	}
	return str(url.QueryEscape(args[0].Text()))
}

func md5Sum(_ *evaluator, name string, args []val) val {
	if !args[0].isScalar() && !args[0].isBytes() {
		return mismatch(name, args...).helpf("hash text, such as md5(toJson(x)) or md5(file('path'))")
	}
	hash := md5.Sum([]byte(args[0].Text()))
	return str(hex.EncodeToString(hash[:]))
}
