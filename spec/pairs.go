package spec

import "github.com/platc/platc/internal/model/diag"

// ReadPairs reads a file of `key: text` lines that is no part of a platform, such as the map of an import.
// Each pair has the key and then the text, which is empty where the key has no value.
func ReadPairs(file string, content []byte) ([][2]Name, diag.List) {
	_, root, problems := parse(file, content)
	if len(problems) > 0 {
		return nil, problems
	}
	var r reader
	var pairs [][2]Name
	for _, field := range r.entries(Field{Name{Text: file}, root}) {
		switch {
		case field.Value.isNull():
			pairs = append(pairs, [2]Name{field.Name, {At: field.At}})
		case field.Value.Kind == Scalar:
			pairs = append(pairs, [2]Name{field.Name, {Text: field.Value.Value.Text(), At: field.Value.At}})
		default:
			r.wrong(field, "text", "write one value after the colon")
		}
	}
	return pairs, r.problems
}
