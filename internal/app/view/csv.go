package view

import (
	"encoding/csv"
	"io"
	"regexp"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/value"
)

// formula is the start of what a spreadsheet would evaluate. Where the list separator is a semicolon,
// a cell also starts after each of those, whatever quotes stand around it.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[=+\-@＝＋－＠])`)

// CSV writes rows of scalars that are safe to open in a spreadsheet. Each row is one line,
// and text that would be taken for a formula gets an apostrophe before it. Null is an empty cell.
func CSV(w io.Writer, rows [][]value.Value) error {
	records := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			text := ""
			if cell.Kind() == value.KindString {
				text = formula.ReplaceAllString(visible.Text(cell.Text()), "$1'$2")
			} else if !cell.IsNull() {
				text = cell.Text()
			}
			records[i] = append(records[i], text)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}
