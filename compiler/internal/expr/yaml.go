package expr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/platc/platc/internal/model/value"
)

func toYAML(_ *evaluator, name string, args []val) val {
	v := encodable(args[0])
	if v.err != nil {
		return v
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(yamlNode(v.Value)), encoder.Close()); err != nil {
		return failf("%s failed: %v", name, err)
	}
	return str(text.String())
}

func yamlNode(v value.Value) *yaml.Node {
	switch v = v.Unmarked(); v.Kind() {
	case value.KindString:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v.Text()}
		if needsQuotes(n.Value) {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	case value.KindList:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v.Items() {
			n.Content = append(n.Content, yamlNode(item))
		}
		return n
	case value.KindMap, value.KindResource:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range v.Keys() {
			n.Content = append(n.Content, yamlNode(value.String(key)), yamlNode(v.Get(key)))
		}
		return n
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: literal(v, true)}
}

// yamlNumber is a number in YAML 1.1 or 1.2. The library leaves such text bare if it is too large for Go.
// A version or an address, with its several dots, is text to every reader.
var yamlNumber = regexp.MustCompile(`^[-+]?(?:0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+|` +
	`(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?|[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*)$`)

// needsQuotes finds the text that the library would leave bare though a reader of YAML 1.1, such as
// Kubernetes, takes it for something else, and the text that a block would not give back as it was.
func needsQuotes(text string) bool {
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "<<", "=":
		return true
	}
	return strings.Trim(text, "+-0123456789:_") == "" || yamlNumber.MatchString(text) ||
		strings.TrimLeft(text, " \t\r\n") != text || strings.ContainsAny(text, "\u0085\u2028\u2029")
}

func fromYAML(e *evaluator, name string, args []val) val {
	return e.withDecoder(name, args[0], func(next func() (*yaml.Node, error)) (value.Value, error) {
		document, err := next()
		if document == nil {
			return value.Null(), err
		}
		if second, err := next(); second != nil || err != nil {
			return value.Null(), errors.New("there is more after the first document; fromYamlAll reads several")
		}
		return e.readDocument(name, args[0], document)
	})
}

// fromYAMLAll leaves out the documents that hold nothing, as around the --- lines of a manifest.
func fromYAMLAll(e *evaluator, name string, args []val) val {
	return e.withDecoder(name, args[0], func(next func() (*yaml.Node, error)) (value.Value, error) {
		var all []value.Value
		for {
			document, err := next()
			if document == nil {
				return value.List(all...), err
			}
			v, err := e.readDocument(name, args[0], document)
			if err != nil {
				return v, err
			}
			if !v.IsNull() {
				all = append(all, v)
			}
		}
	})
}

// withDecoder gives read a function that parses the next document, which is nil after the last.
func (e *evaluator) withDecoder(name string, text val, read func(next func() (*yaml.Node, error)) (value.Value, error)) val {
	// The library builds its whole tree before anything can be counted.
	const costPerByte = 16
	if !e.spendEach(len(text.Text()), costPerByte) {
		return tooCostly()
	}
	return e.decoded(name, "YAML", text, func(text string) (value.Value, error) {
		decoder := yaml.NewDecoder(strings.NewReader(text))
		return read(func() (*yaml.Node, error) {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return nil, nil
			} else if err != nil {
				return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
			}
			return &document, nil
		})
	})
}

func (e *evaluator) readDocument(name string, text val, document *yaml.Node) (value.Value, error) {
	if n := firstTagged(document); n != nil {
		tag := "a tag"
		if !text.IsSecret() {
			tag = "the tag " + shortened(n.Tag)
		}
		e.warn(extent{}, failf("%s drops %s on line %d of its text, and keeps only the value after it", name, tag, n.Line).coded(codeTagDropped).
			helpf("pass the text on as it is, or write the long form, such as {Ref: name} for !Ref name; quote text that starts with !"))
	}
	return e.readYAML(document, 0)
}

// firstTagged finds a node with a tag that says more than which of JSON's types it has.
func firstTagged(n *yaml.Node) *yaml.Node {
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!merge"}, n.ShortTag()) {
		return n
	}
	for _, child := range n.Content {
		if found := firstTagged(child); found != nil {
			return found
		}
	}
	return nil
}

// ValuesInYAML lists the texts and numbers that are not keys, as written and as a Go template prints them.
// It takes what fromYaml refuses and Helm does not: several documents, a key that is there twice, any size.
// What is not YAML is given whole.
func ValuesInYAML(text string) value.Value {
	var found []value.Value
	var visit func(n *yaml.Node)
	visit = func(n *yaml.Node) {
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode || i%2 == 1 {
				visit(child)
			}
		}
		if n = cmp.Or(n.Alias, n); n.Kind != yaml.ScalarNode || n.ShortTag() == "!!null" || n.ShortTag() == "!!bool" {
			return
		}
		found = append(found, value.String(n.Value))
		var number float64
		var decoded string
		if n.Decode(&number) == nil {
			found = append(found, value.String(fmt.Sprint(number)), value.String(strconv.FormatFloat(number, 'f', -1, 64)))
		} else if n.Decode(&decoded) == nil {
			found = append(found, value.String(decoded)) // It differs under !!binary.
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return value.List(found...)
		} else if err != nil {
			return value.List(append(found, value.String(text))...)
		}
		visit(&document)
	}
}

func (e *evaluator) readYAML(n *yaml.Node, depth int) (value.Value, error) {
	if err := e.admit(depth); err != nil {
		return value.Null(), err
	}
	switch n.Kind {
	case yaml.DocumentNode:
		return e.readYAML(n.Content[0], depth)
	case yaml.AliasNode:
		return e.readYAML(n.Alias, depth)
	case yaml.ScalarNode:
		return yamlScalar(n), nil
	}
	parts := make([]value.Value, len(n.Content))
	for i, child := range n.Content {
		var err error
		if parts[i], err = e.readYAML(child, depth+1); err != nil {
			return value.Null(), err
		}
	}
	if n.Kind == yaml.SequenceNode {
		return value.List(parts...), nil
	}
	return yamlMap(n, parts)
}

// yamlMap makes a map of keys and values that come in turns.
func yamlMap(n *yaml.Node, parts []value.Value) (value.Value, error) {
	fields := map[string]value.Value{}
	var bases []value.Value
	for i := 0; i+1 < len(parts); i += 2 {
		key, field, source := parts[i], parts[i+1], n.Content[i]
		_, taken := fields[key.Text()]
		switch {
		case source.ShortTag() == "!!merge" && field.Kind() == value.KindList:
			bases = append(bases, field.Items()...)
		case source.ShortTag() == "!!merge":
			bases = append(bases, field)
		case !plain(key).isScalar():
			return value.Null(), fmt.Errorf("line %d: a key must be text", source.Line)
		case taken:
			return value.Null(), fmt.Errorf("line %d: the key %q is there twice", source.Line, key.Text())
		default:
			fields[key.Text()] = field
		}
	}
	if slices.ContainsFunc(bases, func(base value.Value) bool { return base.Kind() != value.KindMap }) {
		return value.Null(), fmt.Errorf("line %d: << takes a map or a list of maps", n.Line)
	}
	for _, base := range bases {
		for _, key := range base.Keys() {
			if _, taken := fields[key]; !taken {
				fields[key] = base.Get(key)
			}
		}
	}
	return value.Map(fields), nil
}

// yamlScalar reads a scalar. As in platc's own files, a date or a number with a leading zero is text,
// and a number keeps its spelling.
func yamlScalar(n *yaml.Node) value.Value {
	switch n.ShortTag() {
	case "!!null":
		return value.Null()
	case "!!bool":
		if b, err := strconv.ParseBool(n.Value); err == nil {
			return value.Bool(b).Spelled(n.Value)
		}
	case "!!int", "!!float":
		if digits := strings.TrimLeft(n.Value, "+-"); len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
			break
		}
		number := n.Value
		if i, err := strconv.ParseInt(number, 0, 64); err == nil {
			number = strconv.FormatInt(i, 10)
		}
		if v := readNumber(number); v.Kind() != value.KindString {
			return v.Spelled(n.Value)
		}
	}
	return value.String(n.Value)
}
