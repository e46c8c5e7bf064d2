package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

const (
	tutorialPage = "docs/tutorial.md"
	testingPage  = "docs/testing.md"
	errorsPage   = "docs/errors.md"
	runbookPage  = "docs/runbook.md"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the output in the manual's transcripts where it has changed")

// transcriptStep is a line of a console block that starts with $, and the lines under it.
type transcriptStep struct{ command, output string }

func (b codeBlock) steps() (steps []transcriptStep) {
	for line := range strings.Lines(b.text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			steps = append(steps, transcriptStep{command: strings.TrimSuffix(command, "\n")})
		} else if len(steps) > 0 {
			steps[len(steps)-1].output += line
		}
	}
	return steps
}

// transcript follows a page as its reader would.
type transcript struct {
	*sandbox
	page page
	// digests has the real one for each that the page shows, since every platform has a key of its own.
	digests map[string]string
	// exports are the lines that have set variables so far.
	exports string
	// printed is all that the commands wrote.
	printed string
}

func newTranscript(t *testing.T, p page) *transcript {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the manual's commands need sh")
	}
	return &transcript{sandbox: newSandbox(t), page: p, digests: map[string]string{}}
}

// need puts a program of the testbed on PATH.
func (r *transcript) need(program string) {
	r.env = append(r.env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(testbed.Program(r.t, program)))
}

// followSection follows the blocks under one heading, and any that all sections share. They must run something.
func (r *transcript) followSection(heading string, shared ...codeBlock) {
	r.t.Helper()
	before := r.printed
	for _, b := range r.page.blocks {
		if b.heading == heading || slices.Contains(shared, b) {
			r.follow(b)
		}
	}
	if r.printed == before {
		r.t.Fatalf("%s runs nothing under %q", r.page.name, heading)
	}
}

func (r *transcript) follow(b codeBlock) {
	r.t.Helper()
	if b.language == "yaml" || b.language == "hcl" {
		files := b.files()
		if len(files) == 0 {
			r.t.Fatalf("%s: this block is written to a file, so its first line must name one", r.page.at(b.line))
		}
		for name, text := range files {
			// The comment is the page's, and the line numbers in errors do not count it.
			_, text, _ = strings.Cut(text, "\n")
			r.write(name, text)
		}
	}
	if b.language != "console" {
		return
	}
	var updated strings.Builder
	for _, step := range b.steps() {
		if got := r.run(b, step.command); !r.matches(step.output, got) {
			if !*updateDocs {
				r.t.Errorf("%s: %s printed\n%s\nand the page shows\n%s", r.page.at(b.line), step.command, got, step.output)
			}
			// Later commands name the digest that the page has.
			if shown := shownDigest.FindString(step.output); shown != "" {
				r.digests[shown], got = shownDigest.FindString(got), shownDigest.ReplaceAllString(got, shown)
			}
			step.output = got
		}
		updated.WriteString("$ " + step.command + "\n" + step.output)
	}
	if *updateDocs && updated.String() != b.text {
		r.rewrite(b, updated.String())
	}
}

var (
	exitComment = regexp.MustCompile(`# exits with (\d+)$`)
	// Pages leave out the progress on stderr, whose order and times vary.
	progressLine = regexp.MustCompile(`(?m)^[a-z0-9-]+/[a-z0-9-]+  .*\n`)
	shownDigest  = regexp.MustCompile(`\b[0-9a-f]{12,}\b`)
)

func (r *transcript) run(b codeBlock, command string) string {
	r.t.Helper()
	if dir, ok := strings.CutPrefix(command, "cd "); ok {
		r.dir = filepath.Join(r.dir, dir)
		return ""
	}
	if strings.HasPrefix(command, "export ") {
		r.exports += command + "\n"
		return ""
	}
	for shown, actual := range r.digests {
		command = strings.ReplaceAll(command, shown, actual)
	}
	want := "0"
	if match := exitComment.FindStringSubmatch(command); match != nil {
		want = match[1]
	}
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", r.exports+command)
	cmd.Dir, cmd.Env = r.dir, r.env
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	// Warnings come before a result, and errors after it.
	remarks := progressLine.ReplaceAllString(stderr.String(), "")
	output := remarks + stdout.String()
	if err != nil {
		output = stdout.String() + remarks
	}
	if strconv.Itoa(cmd.ProcessState.ExitCode()) != want {
		r.t.Fatalf("%s: %s: %v, want exit code %s\n%s", r.page.at(b.line), command, err, want, output)
	}
	r.printed += output
	return output
}

// matches lets … stand for any text, and a digest for any digest.
func (r *transcript) matches(shown, got string) bool {
	pattern := shownDigest.ReplaceAllString(regexp.QuoteMeta(shown), "([0-9a-f]{12,})")
	match := regexp.MustCompile("(?s)^" + strings.ReplaceAll(pattern, "…", ".*") + "$").FindStringSubmatch(got)
	for i, digest := range shownDigest.FindAllString(shown, -1) {
		if match != nil {
			r.digests[digest] = match[i+1]
		}
	}
	return match != nil
}

var rewriting sync.Mutex

// rewrite finds the block by its number, since other rewrites move its lines.
func (r *transcript) rewrite(b codeBlock, text string) {
	rewriting.Lock()
	defer rewriting.Unlock()
	now := readPage(r.t, r.page.name)
	b = now.blocks[slices.Index(r.page.blocks, b)]
	lines := slices.Replace(strings.SplitAfter(now.text, "\n"), b.line, b.line+strings.Count(b.text, "\n"), text)
	if err := os.WriteFile(filepath.Join(repo, now.name), []byte(strings.Join(lines, "")), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

func TestDocsTutorial(t *testing.T) { followPage(t, tutorialPage) }

func TestDocsTesting(t *testing.T) { followPage(t, testingPage) }

func followPage(t *testing.T, name string) {
	t.Parallel()
	r := newTranscript(t, readPage(t, name))
	for _, b := range r.page.blocks {
		r.follow(b)
	}
	if r.printed == "" {
		t.Error("the page ran nothing")
	}
}

// Each job of the runbook starts from the files above the first one.
func TestDocsRunbook(t *testing.T) {
	t.Parallel()
	p := readPage(t, runbookPage)
	shared := p.blocks[:slices.IndexFunc(p.blocks, func(b codeBlock) bool { return b.heading != p.headings()[0] })]
	for _, job := range p.headings()[1:] {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			r := newTranscript(t, p)
			if strings.Contains(p.section(job), "$ age-keygen") {
				r.need("age-keygen")
			}
			r.followSection(job, shared...)
		})
	}
}

func TestDocsErrors(t *testing.T) {
	t.Parallel()
	p := readPage(t, errorsPage)
	codes := sourceMatches(t, ".", regexp.MustCompile(`diag\.Code *[=(] *"([^"]+)"|diag\.Errorf\([^,\n]+, "([^"]+)"|\bCode: +"([^"]+)"`))
	for _, heading := range p.headings() {
		if lowerWord.MatchString(heading) && !slices.Contains(codes, heading) {
			t.Errorf("%s describes %s, which no code gives", p.name, heading)
		}
	}
	// Every example starts from the files that the page gives above its first code.
	shared := p.blocks[:slices.IndexFunc(p.blocks, func(b codeBlock) bool { return lowerWord.MatchString(b.heading) })]
	for _, code := range codes {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			r := newTranscript(t, p)
			if strings.Contains(p.section(code), "type: kubernetes:") {
				r.need("pulumi-resource-kubernetes")
			}
			r.followSection(code, shared...)
			var given []string
			for _, match := range regexp.MustCompile(`(?m)(?:error|warning): .* \[([a-z-]+)\]$`).FindAllStringSubmatch(r.printed, -1) {
				given = append(given, match[1])
			}
			if !slices.Equal(given, []string{code}) {
				t.Errorf("%s needs a section %q whose example gives that code alone; it gave %q", p.name, code, given)
			}
		})
	}
}
