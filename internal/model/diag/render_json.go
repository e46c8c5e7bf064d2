package diag

import (
	"encoding/json"
	"io"
)

type jsonPlace struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	EndColumn int    `json:"endColumn,omitempty"` // of the character after the span
}

type jsonNote struct {
	jsonPlace
	Message string `json:"message"`
}

type jsonDiagnostic struct {
	jsonPlace
	Severity string     `json:"severity"`
	Code     Code       `json:"code"`
	Message  string     `json:"message"`
	Help     string     `json:"help,omitempty"`
	Notes    []jsonNote `json:"notes,omitempty"`
}

func (s Span) json() jsonPlace {
	if s.Line == 0 {
		return jsonPlace{File: s.File}
	}
	return jsonPlace{File: s.File, Line: s.Line, Column: s.Col, EndColumn: s.Col + max(s.Len, 1)}
}

// RenderJSON writes diagnostics for editors, as {"formatVersion": 1, "diagnostics": […]}.
func RenderJSON(w io.Writer, list List) error {
	report := struct {
		FormatVersion int              `json:"formatVersion"`
		Diagnostics   []jsonDiagnostic `json:"diagnostics"`
	}{1, make([]jsonDiagnostic, len(list))}
	for i, d := range list {
		out := jsonDiagnostic{jsonPlace: d.At.json(), Severity: d.severity(), Code: d.Code, Message: d.Message, Help: d.Help}
		for _, note := range d.Notes {
			out.Notes = append(out.Notes, jsonNote{note.At.json(), note.Message})
		}
		report.Diagnostics[i] = out
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
