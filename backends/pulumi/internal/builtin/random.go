package builtin

import (
	"context"
	"crypto/rand"
	"errors"
	"math/big"
	"slices"

	"github.com/platc/platc/internal/model/value"
)

const (
	defaultLength   = 16
	defaultAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

type random struct{}

func (random) withDefaults(inputs value.Value) value.Value {
	inputs = defaulted(inputs, "length", value.Int(defaultLength))
	inputs = defaulted(inputs, "alphabet", value.String(defaultAlphabet))
	return defaulted(inputs, "secret", value.Bool(false))
}

func (random) replaces(_ operation, input string) bool { return input != "secret" }

func (random) deletesFirst(operation) bool { return false }

func (r random) create(_ context.Context, op operation) (value.Value, error) {
	if op.preview {
		return r.outputs(op.inputs, value.Unknown()), nil
	}
	inputs := r.withDefaults(op.inputs)
	// A character that is listed twice is no likelier for it.
	alphabet := slices.Compact(slices.Sorted(slices.Values([]rune(inputs.Get("alphabet").Text()))))
	if len(alphabet) == 0 {
		return value.Null(), errors.New("the alphabet is empty")
	}
	result := make([]rune, inputs.Get("length").AsInt())
	for i := range result {
		pick, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return value.Null(), err
		}
		result[i] = alphabet[pick.Int64()]
	}
	return r.outputs(inputs, value.String(string(result))), nil
}

func (r random) update(_ context.Context, op operation) (value.Value, error) {
	return r.outputs(op.inputs, op.outputs.Get("result").Unmarked()), nil
}

func (random) remove(context.Context, operation) error { return nil }

func (r random) adopted(inputs value.Value, output string) (value.Value, error) {
	if output == "" {
		return value.Null(), errors.New("a platc:Random is adopted by its result, which cannot be empty")
	}
	return r.outputs(inputs, value.String(output)), nil
}

func (random) outputs(inputs, result value.Value) value.Value {
	asked := inputs.Get("secret")
	secret := asked.AsBool() || !asked.Known() || inputs.Get("alphabet").IsSecret() || inputs.Get("length").IsSecret()
	return value.Map(map[string]value.Value{"result": secretIf(secret, result)})
}
