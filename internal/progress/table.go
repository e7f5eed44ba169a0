package progress

import (
	"io"
	"strings"
)

// Table aligns columns by their width on a terminal, wide characters and colours included. The zero value is empty.
type Table struct {
	rows   [][]string
	widths []int
}

// Row adds a line. A cell may have a Palette's colours; foreign text must have been through redact.Line.
func (t *Table) Row(cells ...string) {
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[i] = max(t.widths[i], Width(cell))
	}
	t.rows = append(t.rows, cells)
}

func (t *Table) lines() []string {
	lines := make([]string, len(t.rows))
	for n, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(pad(cell, t.widths[i]+2))
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// String returns the lines, each with its newline, and two spaces between columns.
func (t *Table) String() string { return strings.Join(append(t.lines(), ""), "\n") }

// WriteTo writes what String returns.
func (t *Table) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, t.String())
	return int64(n), err
}
