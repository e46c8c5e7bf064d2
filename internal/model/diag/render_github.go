package diag

import (
	"fmt"
	"io"
	"strings"
)

var (
	escapeData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// RenderGitHub writes diagnostics as the workflow commands that annotate a pull request.
// fromRoot gives the path of a file from the repository's root.
func RenderGitHub(w io.Writer, list List, fromRoot func(file string) string) error {
	inRepository := func(at Span) Span {
		if at.File != "" {
			at.File = fromRoot(at.File)
		}
		return at
	}
	for _, d := range list {
		var properties []string
		at := inRepository(d.At)
		if at.File != "" {
			properties = append(properties, "file="+escapeProperty.Replace(visible(at.File)))
		}
		if at.Line > 0 {
			properties = append(properties, fmt.Sprintf("line=%d,col=%d,endColumn=%d", at.Line, at.Col, at.Col+max(at.Len, 1)-1))
		}
		properties = append(properties, "title="+escapeProperty.Replace(strings.TrimSpace("platc "+string(d.Code))))

		message := hanging(d.Message, 0)
		for _, note := range d.Notes {
			message += "\n" + place(inRepository(note.At)) + "note: " + hanging(note.Message, 0)
		}
		if d.Help != "" {
			message += "\nhelp: " + hanging(d.Help, 0)
		}
		if _, err := fmt.Fprintf(w, "::%s %s::%s\n", d.severity(), strings.Join(properties, ","), escapeData.Replace(message)); err != nil {
			return err
		}
	}
	return nil
}
