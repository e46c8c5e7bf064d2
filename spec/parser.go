package spec

import (
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/diag"
)

var (
	// The parser reads YAML 1.2 well enough, but refuses a file that says so.
	versionDirective = regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\n)*%YAML[ \t]+1\.)2`)
	errorPrefix      = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

// parseYAML gives the root of the file's one document, or nil if the file holds nothing.
func parseYAML(f *file) (*yaml.Node, diag.List) {
	for _, start := range f.starts {
		if c := f.char(start); (c == '<' || c == '=' || c == '>') && f.hasPrefix(start, strings.Repeat(string(c), 7)) {
			return nil, diag.List{diag.Errorf(f.span(start, start+7), codeMergeConflict, "the file holds merge conflict markers").
				Helpf("keep one side of each conflict, and delete the lines with <<<<<<<, ======= and >>>>>>>")}
		}
	}
	text := versionDirective.ReplaceAllString(string(f.text), "${1}1")
	// A block scalar at the end of the file would otherwise change with the editor that saved it.
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	input := newMeter(text)
	decoder := input.decoder
	var root *yaml.Node
	for first := true; ; first = false {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case input.exceeded:
			at := parserMark(f, decoder, "parser", "mark")
			return nil, diag.List{tooMuch(f.span(at, at+1), "1,000,000 nodes")}
		case err != nil:
			return nil, diag.List{explainSyntax(f, decoder, errorPrefix.ReplaceAllString(err.Error(), ""))}
		case isOmitted(document.Content[0]):
		case first:
			root = document.Content[0]
		default:
			at := f.offset(document.Line, document.Column)
			return nil, diag.List{diag.Errorf(f.span(at, at+3), codeSyntax, "a second YAML document starts here").
				Helpf("a file holds one document: delete this `---`, or move what follows to a file of its own")}
		}
	}
}

// meter feeds the parser, and stops once the file is sure to be over maxNodes. The parser builds
// every node before any can be counted, which for a dense file takes gigabytes.
type meter struct {
	text      io.Reader
	decoder   *yaml.Decoder
	maxTokens int64
	exceeded  bool
}

func newMeter(text string) *meter {
	// A node takes at most three tokens, besides its anchor and its tag.
	m := &meter{text: strings.NewReader(text), maxTokens: int64(3*maxNodes + maxDepth + strings.Count(text, "&") + strings.Count(text, "!"))}
	m.decoder = yaml.NewDecoder(m)
	return m
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.exceeded = parserState(m.decoder, "parser", "tokens_parsed") > m.maxTokens; m.exceeded {
		return 0, io.ErrShortBuffer
	}
	return m.text.Read(buffer)
}

// parserState reads a number out of the decoder's unexported fields, which tests pin.
// yaml.v3 has no other way to give its progress, or the true line and column of an error.
func parserState(decoder *yaml.Decoder, path ...string) int64 {
	state := reflect.ValueOf(decoder).Elem().FieldByName("parser")
	for _, name := range path {
		if state = reflect.Indirect(state).FieldByName(name); !state.IsValid() {
			return 0
		}
	}
	return state.Int()
}

func parserMark(f *file, decoder *yaml.Decoder, owner, mark string) int {
	return f.offset(int(parserState(decoder, owner, mark, "line"))+1, int(parserState(decoder, owner, mark, "column"))+1)
}
