package main

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// The docs_*_test.go files hold the manual to the product. CONTRIBUTING.md gives the rules for authors.

// page is a Markdown file, taken apart.
type page struct {
	name, text string
	blocks     []codeBlock
	// prose has every line of the page, with those of code blocks left empty.
	prose []string
}

type codeBlock struct {
	language, text string
	// line is that of the opening fence, and heading is the last one above it.
	line    int
	heading string
}

var (
	fenceLine   = regexp.MustCompile("^( *)(```+)(.*)$")
	headingLine = regexp.MustCompile(`^#+ +(.*)$`)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
)

func parsePage(name, text string) page {
	p := page{name: name, text: text, prose: strings.Split(text, "\n")}
	var heading string
	var opening []string
	for i, line := range p.prose {
		fence := fenceLine.FindStringSubmatch(line)
		switch {
		case opening == nil && fence == nil:
			if match := headingLine.FindStringSubmatch(line); match != nil {
				heading = match[1]
			}
			continue
		case opening == nil:
			opening = fence
			p.blocks = append(p.blocks, codeBlock{language: strings.TrimSpace(fence[3]), line: i + 1, heading: heading})
		case fence != nil && fence[2] == opening[2] && fence[3] == "":
			opening = nil
		default:
			p.blocks[len(p.blocks)-1].text += strings.TrimPrefix(line, opening[1]) + "\n"
		}
		p.prose[i] = ""
	}
	return p
}

func readPage(t testing.TB, name string) page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repo, name))
	if err != nil {
		t.Fatal(err)
	}
	return parsePage(name, strings.ReplaceAll(string(text), "\r\n", "\n"))
}

func allPages(t testing.TB) []page {
	t.Helper()
	var pages []page
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "examples/*/README.md"} {
		names, _ := fs.Glob(os.DirFS(repo), pattern)
		for _, name := range names {
			pages = append(pages, readPage(t, name))
		}
	}
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	return pages
}

func (p page) at(line int) string { return p.name + ":" + strconv.Itoa(line) }

// section is the text under a heading, up to the next one.
func (p page) section(heading string) string {
	var text strings.Builder
	inside := false
	for i, line := range strings.Split(p.text, "\n") {
		if match := headingLine.FindStringSubmatch(p.prose[i]); match != nil {
			inside = match[1] == heading
		} else if inside {
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

func (p page) headings() (all []string) {
	for _, line := range p.prose {
		if match := headingLine.FindStringSubmatch(line); match != nil {
			all = append(all, match[1])
		}
	}
	return all
}

var (
	fileComment  = regexp.MustCompile(`(?m)^# ([\w./@-]+\.(?:ya?ml|tf))(?:[ ,:].*)?\n`)
	platformFile = regexp.MustCompile(`^(platform|(components|users)/[^/]+)\.yaml$`)
)

// files splits a YAML block at the comments that name files. It is empty if the block starts with none.
func (b codeBlock) files() map[string]string {
	files := map[string]string{}
	starts := fileComment.FindAllStringSubmatchIndex(b.text, -1)
	if len(starts) == 0 || starts[0][0] != 0 {
		return files
	}
	for i, start := range starts {
		end := len(b.text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		files[b.text[start[2]:start[3]]] = b.text[start[0]:end]
	}
	return files
}

func TestDocsYAML(t *testing.T) {
	t.Parallel()
	for _, p := range allPages(t) {
		// These are run, which asks more of them.
		if p.name == tutorialPage || p.name == testingPage || p.name == errorsPage || p.name == runbookPage {
			continue
		}
		seen := map[string]string{}
		if dir := path.Dir(p.name); path.Dir(dir) == "examples" {
			seen = exampleSpec(t, dir)
		}
		for _, b := range p.blocks {
			if b.language == "yaml" || b.language == "yml" {
				if problems := checkYAMLBlock(b, seen); len(problems) > 0 {
					t.Errorf("%s:\n%s", p.at(b.line), problems.Error())
				}
			}
		}
	}
}

func exampleSpec(t testing.TB, dir string) map[string]string {
	t.Helper()
	files, example := map[string]string{}, os.DirFS(filepath.Join(repo, dir))
	err := fs.WalkDir(example, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && platformFile.MatchString(name) {
			var content []byte
			content, err = fs.ReadFile(example, name)
			files[name] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// checkYAMLBlock adds the block's files to those seen on its page.
func checkYAMLBlock(b codeBlock, seen map[string]string) diag.List {
	if files := b.files(); len(files) > 0 {
		for name, text := range files {
			if platformFile.MatchString(name) {
				seen[name] = text
			}
		}
		return slices.DeleteFunc(checkExcerpts(seen), func(d diag.Diagnostic) bool { return files[d.At.File] == "" && seen[d.At.File] != "" })
	}
	var fewest diag.List
	for i, name := range []string{"components/excerpt.yaml", "platform.yaml", "users/reader.yaml"} {
		if problems := checkExcerpts(map[string]string{name: b.text}); i == 0 || len(problems) < len(fewest) {
			fewest = problems
		}
	}
	return fewest
}

// checkExcerpts completes files to a platform, and gives the mistakes that are not due to what they leave out.
func checkExcerpts(files map[string]string) diag.List {
	folder := fstest.MapFS{}
	var components []string
	hasOrders := strings.Contains("\n"+files["platform.yaml"], "\nusers:")
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
		if component, ok := strings.CutPrefix(name, "components/"); ok && !strings.Contains(name, "@") {
			components = append(components, strings.TrimSuffix(component, ".yaml"))
		}
		hasOrders = hasOrders || strings.HasPrefix(name, "users/")
	}
	if settings := files["platform.yaml"]; !strings.Contains("\n"+settings, "\nstages:") {
		folder["platform.yaml"] = &fstest.MapFile{Data: []byte(settings + "stages: [dev, test, staging, prod]\n")}
	}
	if slices.Sort(components); !hasOrders {
		folder["users/user1.yaml"] = &fstest.MapFile{Data: []byte("components: [" + strings.Join(components, ", ") + "]\n")}
	}
	platform, problems := spec.Load(spec.Source{FS: folder})
	catalog, more := compiler.Compile(platform, compiler.Host{Files: folder, CheckOnly: true})
	problems.Add(more...)
	for _, stack := range catalog.Stacks() {
		_, more := catalog.Bind(stack)
		problems.Add(more...)
	}
	return slices.DeleteFunc(problems.Distinct(), isLeftOut)
}

var undeclared = regexp.MustCompile("^there is no (param|local|lookup|resource|var|provider|component) |^an order cannot set the var|^user1 may not order")

func isLeftOut(d diag.Diagnostic) bool {
	switch d.Code {
	case "unknown-component", "unknown-stack", "not-ordered", "missing-param", "unset-env", "unreadable", "unmatched-patch":
		return true
	}
	// A page that shows no order has everything ordered for it, also what it deprecates.
	return undeclared.MatchString(d.Message) || d.Code == "deprecated" && d.At.File == "users/user1.yaml"
}

var (
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|(?:src|srcset|href)="([^"]+)"|^\[[^]]+\]: +(\S+)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestDocsLinks(t *testing.T) {
	t.Parallel()
	for _, p := range allPages(t) {
		for _, broken := range brokenLinks(t, p) {
			t.Error(broken)
		}
	}
}

func brokenLinks(t testing.TB, p page) (broken []string) {
	t.Helper()
	for i, line := range p.prose {
		for _, match := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, "code"), -1) {
			target := match[1] + match[2] + match[3]
			if link, err := url.Parse(target); err != nil || link.Scheme == "" && !resolves(t, p, link) {
				broken = append(broken, p.at(i+1)+": "+target+" leads nowhere")
			}
		}
	}
	return broken
}

func resolves(t testing.TB, from page, link *url.URL) bool {
	t.Helper()
	if link.Path != "" {
		name := path.Join(path.Dir(from.name), link.Path)
		if _, err := fs.Stat(os.DirFS(repo), name); err != nil || path.Ext(name) != ".md" {
			return err == nil
		}
		from = readPage(t, name)
	}
	return link.Fragment == "" || slices.ContainsFunc(from.headings(), func(heading string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == link.Fragment
	})
}

func TestDocsChecksCanFail(t *testing.T) {
	t.Parallel()
	for text, sound := range map[string]bool{
		"resources: {a: {type: platc:Random, dependsOn: [b], properties: {length: '${params.n}'}}}": true,
		"policies: [{name: p, deny: true}]":                          true,
		"# .github/workflows/plan.yml\non: push":                     true,
		"# users/a.yaml\nresources: {}":                              false,
		"resources: {a: {type: platc:Random, dependson: [b]}}":       false,
		"resources: {a: {type: platc:Random, properties: {len: 1}}}": false,
		"locals: {a: '${parms.n}'}":                                  false,
		"locals: {a: '${locals.b}', b: '${locals.a}'}":               false,
	} {
		if problems := checkYAMLBlock(codeBlock{text: text + "\n"}, map[string]string{}); (len(problems) == 0) != sound {
			t.Errorf("%s\nsound should be %v, and the problems are %v", text, sound, problems)
		}
	}
	p := parsePage("docs/x.md", "# A `b`, c\n[1](#a-b-c) [2](language.md#limits) [3](#a) [4](none.md) [5](language.md#none) `[6](none)`\n")
	if broken := brokenLinks(t, p); len(broken) != 3 {
		t.Errorf("links 3 to 5 are broken, and the check found %q", broken)
	}
}

func TestDocsLanguageHasEveryKey(t *testing.T) {
	t.Parallel()
	text := readPage(t, "docs/language.md").text + readPage(t, testingPage).section("The keys")
	keys := sourceMatches(t, "spec", regexp.MustCompile(`\.take\("(\w+)"\)`))
	for _, key := range keys {
		if !regexp.MustCompile("[`.]" + key + "[`.]").MatchString(text) {
			t.Errorf("neither docs/language.md nor %s describes the key %s", testingPage, key)
		}
	}
}

// sourceMatches gives, sorted and once each, what the pattern's groups match in the product's code under a folder.
func sourceMatches(t testing.TB, dir string, pattern *regexp.Regexp) (found []string) {
	t.Helper()
	tree := os.DirFS(repo)
	err := fs.WalkDir(tree, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testbed", "testdata", "bench"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		for _, match := range pattern.FindAllStringSubmatch(string(source), -1) {
			found = append(found, strings.Join(match[1:], ""))
		}
		return err
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("nothing under %s matches %s: %v", dir, pattern, err)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
