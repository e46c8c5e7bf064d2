package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// commandTree has the flags of each command, as its help lists them. Those of platc itself are under "".
type commandTree map[string]map[string]helpFlag

type helpFlag struct {
	takesValue bool
	usage      string
}

var (
	helpCommandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	helpFlagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  +(.*)$`)
)

func readCommandTree(t *testing.T) commandTree {
	t.Helper()
	s, tree := newSandbox(t), commandTree{}
	top, _ := s.exits(0, "--help")
	names := []string{""}
	for _, match := range helpCommandLine.FindAllStringSubmatch(top, -1) {
		names = append(names, match[1])
	}
	for _, name := range names {
		help, _ := s.exits(0, strings.Fields(name+" --help")...)
		tree[name] = map[string]helpFlag{}
		for _, match := range helpFlagLine.FindAllStringSubmatch(help, -1) {
			flag := helpFlag{takesValue: match[3] != "", usage: match[4]}
			if tree[name][match[2]] = flag; match[1] != "" {
				tree[name][match[1]] = flag
			}
		}
	}
	return tree
}

var (
	// invocation is platc where a shell, or a step of a workflow, would run it.
	invocation = regexp.MustCompile(`(?m)(?:^[ \t]*(?:[$-] )?|[|&;(] *|run: *|(?:if|then|do|time|!) )(?:[A-Z_]+=\S* +)*(?:\S*/)?platc +(.*)`)
	shellToken = regexp.MustCompile(`(?:\$\{\{.*?\}\}|'[^']*'|"[^"]*"|[^\s|&;<>()])+|\S`)
	lowerWord  = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

// check parses the words after `platc`. Words in capitals and variables stand for any value.
func (tree commandTree) check(line string) error {
	command := ""
	for words := shellToken.FindAllString(line, -1); len(words) > 0; words = words[1:] {
		word := strings.Trim(words[0], "[]")
		switch {
		case word == "--" || strings.ContainsAny(words[0][:1], "#|&;<>()\\"):
			return nil
		case strings.HasPrefix(word, "-") && word != "-":
			name, given, joined := strings.Cut(word, "=")
			flag, ok := tree[command][name]
			if !ok {
				return fmt.Errorf("there is no flag %s", name)
			}
			if flag.takesValue && !joined && len(words) > 1 {
				words, given = words[1:], words[1]
			}
			if name == "--format" && lowerWord.MatchString(given) && !regexp.MustCompile(`\b`+given+`\b`).MatchString(flag.usage) {
				return fmt.Errorf("there is no format %s", given)
			}
		case command != "":
		case tree[word] != nil:
			command = word
		case lowerWord.MatchString(word):
			return fmt.Errorf("there is no command %s", word)
		default:
			return nil
		}
	}
	return nil
}

func (tree commandTree) wrongCommands(p page) (wrong []string) {
	search := func(line int, text string) {
		for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
			if err := tree.check(match[1]); err != nil {
				wrong = append(wrong, fmt.Sprintf("%s: platc %s: %v", p.at(line), match[1], err))
			}
		}
	}
	for _, b := range p.blocks {
		switch b.language {
		case "sh", "bash", "shell", "yaml", "yml", "":
			search(b.line, b.text)
		case "console":
			for _, step := range b.steps() {
				search(b.line, step.command)
			}
		}
	}
	for i, line := range p.prose {
		for _, span := range codeSpan.FindAllStringSubmatch(line, -1) {
			search(i+1, span[1])
		}
	}
	return wrong
}

func TestDocsCommands(t *testing.T) {
	t.Parallel()
	tree := readCommandTree(t)

	t.Run("exist", func(t *testing.T) {
		for _, p := range allPages(t) {
			for _, wrong := range tree.wrongCommands(p) {
				t.Error(wrong)
			}
		}
	})

	t.Run("check can fail", func(t *testing.T) {
		p := parsePage("x.md", "`platc deploy`, `platc -C x plan --out f | tee --all`\n```sh\nA=1 platc plan \\\n --yes\ncd x && platc check --format html\n```\n")
		if wrong := tree.wrongCommands(p); len(wrong) != 3 {
			t.Errorf("deploy, --yes and html are wrong, and the check found %q", wrong)
		}
	})

	t.Run("are in the reference", func(t *testing.T) {
		reference := readPage(t, "docs/commands.md")
		flagRow := regexp.MustCompile("(?m)^\\| `(?:-\\w, )?(--[\\w-]+)")
		for _, command := range slices.Sorted(maps.Keys(tree)) {
			if command == "" || command == "help" {
				continue
			}
			section := reference.section(command)
			if section == "" {
				t.Errorf("docs/commands.md has no section for %s", command)
			}
			// A section may point to a table that several commands share.
			for _, shared := range regexp.MustCompile(`\[(Flags [^]]+)\]\(#`).FindAllStringSubmatch(section, -1) {
				section += reference.section(shared[1])
			}
			var documented, actual []string
			for _, row := range flagRow.FindAllStringSubmatch(section, -1) {
				documented = append(documented, row[1])
			}
			for name := range tree[command] {
				if _, global := tree[""][name]; !global && strings.HasPrefix(name, "--") {
					actual = append(actual, name)
				}
			}
			slices.Sort(documented)
			if slices.Sort(actual); !slices.Equal(documented, actual) {
				t.Errorf("%s has the flags %v, and docs/commands.md lists %v", command, actual, documented)
			}
		}
	})
}

func TestDocsNameWhatHistoriesHold(t *testing.T) {
	t.Parallel()
	text := readPage(t, "docs/history.md").text + readPage(t, "docs/state-format.md").text
	for _, name := range sourceMatches(t, "internal/audit", regexp.MustCompile(`json:"(\w+)`)) {
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("neither docs/history.md nor docs/state-format.md has the field %s", name)
		}
	}
}

func TestDocsNameWhatScriptsRelyOn(t *testing.T) {
	t.Parallel()
	text := readPage(t, "docs/commands.md").text
	for _, c := range []struct{ dir, pattern, format string }{
		{".", `"(PLATC_[A-Z_]+)"`, "| `%s` |"},
		{"internal/app/cli", `\bexit[A-Z]\w+ += (\d+)`, "| %s |"},
		{"internal/app/cli", `json:"(\w+)`, "`%s`"},
		{"internal/model/diag", `json:"(\w+)`, "`%s`"},
		{"internal/app/explain", `json:"(\w+)`, "`%s`"},
	} {
		for _, name := range sourceMatches(t, c.dir, regexp.MustCompile(c.pattern)) {
			if want := fmt.Sprintf(c.format, name); !strings.Contains(text, want) {
				t.Errorf("docs/commands.md lacks %s", want)
			}
		}
	}
}
