package shape

import (
	"regexp"
	"strings"
	"sync"

	"github.com/platc/platc/internal/model/value"
)

// The full tokens of the built-in types and functions.
const (
	CommandToken       = "platc:index:Command"
	RandomToken        = "platc:index:Random"
	FileToken          = "platc:index:File"
	CommandLookupToken = "platc:index:command"
	StackLookupToken   = "platc:index:stack"
)

const (
	longestRandom = 65536
	mostRetries   = 1000
)

var (
	environmentName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	octalMode       = regexp.MustCompile(`^(?:0[oO]|0*)([0-7]{3})$`)
)

// Builtin describes the types and functions that need no provider.
func Builtin() *Package { return builtin() }

var builtin = sync.OnceValue(func() *Package {
	text := &Type{Kind: String}
	argument := &Type{Kind: String, refine: withoutNUL}
	command := &Type{Kind: Union, Options: []*Type{argument, {Kind: List, Elem: argument}}, refine: runnable}
	environment := &Type{Kind: Map, Elem: argument, refine: validNames}
	streams := object(map[string]*Type{"stdout": text, "stderr": text})

	return &Package{
		Name:   "platc",
		Config: object(map[string]*Type{}),
		Resources: map[string]*Resource{
			CommandToken: {Token: CommandToken, Outputs: object(map[string]*Type{"stdout": text, "stderr": text, "json": {}}), Inputs: object(map[string]*Type{
				"create": command, "read": command, "update": command, "delete": command,
				"stdin": text, "environment": environment, "dir": argument, "triggers": {},
				"retries": {Kind: Integer, refine: between(0, mostRetries)},
			}, "create")},
			RandomToken: {Token: RandomToken, Outputs: object(map[string]*Type{"result": text}), Inputs: object(map[string]*Type{
				"length":   {Kind: Integer, refine: between(1, longestRandom)},
				"alphabet": {Kind: String, refine: notEmpty},
				"secret":   {Kind: Boolean},
				"triggers": {},
			})},
			FileToken: {Token: FileToken, Outputs: object(map[string]*Type{"path": text, "sha256": text}), Inputs: object(map[string]*Type{
				"path":    {Kind: String, refine: fileName},
				"content": text,
				"mode":    {Kind: String, refine: octal},
			}, "path")},
		},
		Functions: map[string]*Function{
			CommandLookupToken: {Token: CommandLookupToken, Outputs: streams, Inputs: object(map[string]*Type{
				"run": command, "stdin": text, "environment": environment, "dir": argument,
			}, "run")},
			StackLookupToken: {Token: StackLookupToken, Inputs: object(map[string]*Type{
				"stack": {Kind: String, refine: notEmpty},
			}, "stack")},
		},
	}
})

func object(fields map[string]*Type, required ...string) *Type {
	return &Type{Kind: Object, Fields: fields, Required: required}
}

func between(least, most int64) func(value.Value) (value.Value, []Problem) {
	return func(v value.Value) (value.Value, []Problem) {
		if v.AsInt() < least || v.AsInt() > most {
			return v, wrong("pick a number in that range, or leave it out", "must be from %d to %d", least, most)
		}
		return v, nil
	}
}

func notEmpty(v value.Value) (value.Value, []Problem) {
	if v.Text() == "" {
		return v, wrong("give it at least one character", "must not be empty")
	}
	return v, nil
}

func withoutNUL(v value.Value) (value.Value, []Problem) {
	if strings.ContainsRune(v.Text(), 0) {
		return v, wrong("pass binary data through `stdin`, or encode it", "must not hold a NUL character")
	}
	return v, nil
}

func fileName(v value.Value) (value.Value, []Problem) {
	switch path := v.Text(); path[strings.LastIndexByte(path, '/')+1:] {
	case "", ".", "..":
		return v, wrong("end it with the file's name, as in out/config.yaml", "must name a file")
	}
	return withoutNUL(v)
}

func runnable(v value.Value) (value.Value, []Problem) {
	const help = "write a shell script, or a list of a program and its arguments"
	first := v
	if v.Kind() == value.KindList && v.Len() > 0 {
		first = v.Item(0)
	}
	if first.Kind() != value.KindUnknown && strings.TrimSpace(first.Text()) == "" {
		return v, wrong(help, "must name something to run")
	}
	for i := range v.Len() {
		if v.Item(i).IsNull() {
			return v, within(value.Segment{Index: i, IsIndex: true}, wrong("quote it, or leave it out", "must be a string, not null"))
		}
	}
	return v, nil
}

func validNames(v value.Value) (value.Value, []Problem) {
	var problems []Problem
	for name := range v.Unordered() {
		if !environmentName.MatchString(name) {
			problems = append(problems, Problem{Path: value.Path{{Key: name}}, Kind: WrongValue, OnKey: true,
				Message: "is not a name for an environment variable",
				Help:    "use letters, digits and _, and do not start with a digit"})
		}
	}
	return v, problems
}

// octal gives every spelling of a mode one form, so that respelling it is no change.
func octal(v value.Value) (value.Value, []Problem) {
	match := octalMode.FindStringSubmatch(v.Text())
	if match == nil {
		return v, wrong("write three octal digits, as in 0644 or 0600", "is not a file mode")
	}
	return value.String("0" + match[1]), nil
}
