package view

import (
	"io"
	"math"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
)

// Table writes aligned columns, under a header if there is one. Nothing is cut:
// on a narrow terminal the last column wraps.
func Table(w io.Writer, header []string, rows [][]string, s Style) error {
	var cells [][]string
	if len(header) > 0 {
		cells = append(cells, visible.Each(header))
	}
	columns := len(header)
	for _, row := range rows {
		cells, columns = append(cells, visible.Each(row)), max(columns, len(row))
	}
	if columns == 0 {
		return nil
	}
	for i, row := range cells {
		cells[i] = append(row, make([]string, columns-len(row))...)
	}
	leads := make([]string, len(cells))
	for column := range columns - 1 {
		to := widest(cells, math.MaxInt, func(row []string) string { return row[column] })
		for i, row := range cells {
			leads[i] += pad(row[column], to+2)
		}
	}
	indent := width(leads[0])
	if s.Width-indent < 20 {
		s.Width = 0
	}
	t := &sheet{Style: s}
	for i, row := range cells {
		first := len(t.lines)
		t.prose(indent, row[columns-1])
		if len(t.lines) == first {
			t.line(0)
		}
		t.lines[first] = strings.TrimRight(leads[i]+strings.TrimPrefix(t.lines[first], pad("", indent)), " ")
		if i == 0 && len(header) > 0 {
			t.lines[first] = t.paint(t.lines[first], bold)
		}
	}
	return writeString(w, t.String())
}
