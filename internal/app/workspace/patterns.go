package workspace

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// Pattern names stacks: user1/prod, user1, */prod, team-*/* or @canary/*.
type Pattern struct {
	// Stage is empty where the pattern names only users.
	User, Stage string
	// members are the users of the group that User names. They may hold wildcards.
	members []string
}

// ParsePatterns reads the STACKS of a command line.
func (w *Workspace) ParsePatterns(texts []string) ([]Pattern, error) {
	patterns := make([]Pattern, len(texts))
	for i, text := range texts {
		user, stage, both := strings.Cut(text, "/")
		if user == "" || both && stage == "" || strings.ContainsAny(user+stage, `/\[]?`) {
			return nil, mistake(codeUnknownStack, "write user1/prod, user1, '*/prod' or '*/*'", "%q does not name stacks", text)
		}
		patterns[i] = Pattern{User: user, Stage: stage}
		if group, isGroup := strings.CutPrefix(user, groupMark); isGroup {
			var err error
			if patterns[i].members, err = w.members(group); err != nil {
				return nil, err
			}
		}
	}
	return patterns, nil
}

func (p Pattern) String() string { return strings.TrimSuffix(p.User+"/"+p.Stage, "/") }

// Wild reports whether the pattern holds a wildcard or a group.
func (p Pattern) Wild() bool { return strings.ContainsAny(p.User+p.Stage, "*"+groupMark) }

// Exact reports whether the pattern is the full name of one stack.
func (p Pattern) Exact() bool { return p.Stage != "" && !p.Wild() }

// Matches reports whether the pattern names the stack.
func (p Pattern) Matches(s addr.Stack) bool {
	names := func(pattern string) bool {
		user, _ := path.Match(pattern, s.User)
		return user
	}
	stage, _ := path.Match(cmp.Or(p.Stage, "*"), s.Stage)
	return stage && (names(p.User) || slices.ContainsFunc(p.members, names))
}

// Stacks are those that the user files name, sorted by Compare.
// A file with mistakes that seems to name no stage counts as naming all, so that no command passes over it in silence.
func (w *Workspace) Stacks() []addr.Stack {
	stacks := w.Catalog.Stacks()
	named := map[string]bool{}
	for _, s := range stacks {
		named[s.User] = true
	}
	for _, user := range w.Platform.Users {
		if user.Broken && !named[user.Name.Text] {
			for _, stage := range w.Platform.Stages {
				stacks = append(stacks, addr.Stack{User: user.Name.Text, Stage: stage.Name.Text})
			}
		}
	}
	slices.SortFunc(stacks, w.Compare)
	return stacks
}

// Compare sorts stacks as they roll out: by stage, as platform.yaml lists them, and then by user.
// Stages that the platform no longer has come last.
func (w *Workspace) Compare(a, b addr.Stack) int {
	if a.Stage == b.Stage {
		return cmp.Compare(a.User, b.User)
	}
	return cmp.Or(cmp.Compare(w.rank(a.Stage), w.rank(b.Stage)), cmp.Compare(a.Stage, b.Stage))
}

func (w *Workspace) rank(stage string) int {
	for i, s := range w.Platform.Stages {
		if s.Name.Text == stage {
			return i
		}
	}
	return len(w.Platform.Stages)
}

// Select gives the stacks that the patterns name, sorted by Compare. No pattern means all.
// A pattern that names none is a mistake.
func (w *Workspace) Select(texts []string) ([]addr.Stack, error) {
	patterns, err := w.ParsePatterns(texts)
	if err != nil {
		return nil, err
	}
	named := w.Matching(patterns)
	for _, p := range patterns {
		if !slices.ContainsFunc(named, p.Matches) {
			return nil, w.NoMatch(p)
		}
	}
	return named, nil
}

// Matching gives those of the Stacks that the patterns name. Unlike Select, it lets a pattern name none.
func (w *Workspace) Matching(patterns []Pattern) []addr.Stack {
	return slices.DeleteFunc(w.Stacks(), func(s addr.Stack) bool { return !Matches(patterns, s) })
}

// Matches reports whether any of the patterns names the stack. No pattern means all.
func Matches(patterns []Pattern, s addr.Stack) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Matches(s) })
}

// One gives the stack of a command that takes exactly one. A user with one stage may leave it out.
func (w *Workspace) One(text string) (addr.Stack, error) {
	stacks, err := w.Select([]string{text})
	if err != nil {
		return addr.Stack{}, err
	}
	return Only(text, stacks)
}

// Only gives the one stack that the pattern text has matched, or a mistake if it matched none or several.
func Only(text string, stacks []addr.Stack) (addr.Stack, error) {
	switch len(stacks) {
	case 0:
		return addr.Stack{}, mistake(codeUnknownStack, "`platc status` lists the stacks", "%s was destroyed, and no user file names it", text)
	case 1:
		return stacks[0], nil
	}
	return addr.Stack{}, mistake(codeUnknownStack, "name one, such as "+stacks[0].String(), "%s names %d stacks, and this command takes one", text, len(stacks))
}

// NoMatch is the mistake of a pattern that names no stack.
func (w *Workspace) NoMatch(p Pattern) error {
	var blocking diag.List
	if w.Platform.Broken {
		return w.Problems
	} else if user := w.User(p.User); user != nil && user.Broken {
		blocking = w.about(user.Name.At.File)
	}
	help := "`platc status` lists the stacks"
	if meant, ok := w.meant(p); ok {
		help = "did you mean `" + meant.String() + "`?"
	}
	return append(blocking, diag.Errorf(diag.Span{}, codeUnknownStack, "the platform has no stack %s", p).Helpf("%s", help))
}

// meant is the pattern that p most likely misspells. Each half must be a near miss by itself,
// or a long user name would make any two stages alike.
func (w *Workspace) meant(p Pattern) (Pattern, bool) {
	stacks := w.Stacks()
	var users, stages []string
	for _, s := range stacks {
		users = append(users, s.User)
	}
	if !strings.ContainsAny(p.User, "*"+groupMark) {
		p.User, _ = diag.Closest(p.User, slices.Compact(slices.Sorted(slices.Values(users))))
	}
	if p.Stage != "" && !strings.Contains(p.Stage, "*") {
		for _, s := range stacks {
			if (Pattern{User: p.User, members: p.members}).Matches(s) {
				stages = append(stages, s.Stage)
			}
		}
		var ok bool
		if p.Stage, ok = diag.Closest(p.Stage, stages); !ok {
			return p, false
		}
	}
	stacks = slices.DeleteFunc(stacks, func(s addr.Stack) bool { return !p.Matches(s) })
	// A suggestion gets pasted without a second look.
	return p, len(stacks) > 0 && (w.options.Reading || !slices.ContainsFunc(stacks, addr.Stack.InProduction))
}
