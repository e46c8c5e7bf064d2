package suite

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// StepName counts from 1, and adds the name that the step has, if any.
func StepName(test *spec.Test, index int) string {
	return strings.TrimSuffix(fmt.Sprintf("step %d: %s", index+1, test.Steps[index].Name), ": ")
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
	Out   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name      string       `xml:"name,attr"`
	ClassName string       `xml:"classname,attr"`
	File      string       `xml:"file,attr"`
	Line      int          `xml:"line,attr"`
	Time      string       `xml:"time,attr,omitempty"`
	Failure   *junitReason `xml:"failure"`
	Skipped   *junitReason `xml:"skipped"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite for each test, with a case for each step.
func WriteJUnit(w io.Writer, results []*Result) error {
	var report junitReport
	for _, result := range results {
		s := junitSuiteOf(result)
		report.Suites = append(report.Suites, s)
		report.junitCounts = junitCounts{report.Tests + s.Tests, report.Failures + s.Failures, report.Skipped + s.Skipped}
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func junitSuiteOf(result *Result) junitSuite {
	test := result.Test
	s := junitSuite{Name: test.File, junitCounts: junitCounts{Tests: len(test.Steps)}}
	for _, what := range result.Unchecked {
		s.Out += "unchecked: " + what + "\n"
	}
	for i, step := range test.Steps {
		c := junitCase{Name: StepName(test, i), ClassName: test.File, File: test.File, Line: step.At.Line}
		if i >= len(result.Steps) {
			s.Skipped, c.Skipped = s.Skipped+1, &junitReason{Message: "an earlier step has failed"}
		} else if c.Time = fmt.Sprintf("%.3f", result.Steps[i].Took.Seconds()); len(result.Steps[i].Failures) > 0 {
			var text strings.Builder
			_ = diag.Render(&text, result.Failures(), test.Platform.Line, false) // A Builder does not fail.
			message, _, _ := strings.Cut(result.Failures()[0].Error(), "\n")
			s.Failures, c.Failure = s.Failures+1, &junitReason{Message: message, Text: text.String()}
		}
		s.Cases = append(s.Cases, c)
	}
	return s
}
