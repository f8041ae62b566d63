package console

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Row is one line of a table. Its cells are printed as by %v.
type Row []any

// Table writes rows in aligned columns, under a header if there is one.
func (p *Printer) Table(header []string, rows []Row) {
	if len(header) > 0 {
		titles := make(Row, len(header))
		for i, title := range header {
			titles[i] = Faint(title)
		}
		rows = append([]Row{titles}, rows...)
	}
	p.align(rows, "  ")
}

// Fields writes rows of a name and a value as "name = value", as Nomad does.
func (p *Printer) Fields(rows ...Row) { p.align(rows, " = ") }

func (p *Printer) align(rows []Row, gap string) {
	texts := make([][]string, len(rows))
	var widths []int
	for i, row := range rows {
		for j, value := range row {
			text := Escape(fmt.Sprint(value))
			texts[i] = append(texts[i], text)
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], Width(text))
		}
	}
	for i, row := range rows {
		var line strings.Builder
		for j, text := range texts[i] {
			line.WriteString(p.paint(row[j], text))
			if j < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[j]-Width(text)) + gap)
			}
		}
		p.line(line.String())
	}
}

// Width returns how many terminal columns an escaped text takes.
func Width(text string) int {
	columns := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		case r <= unicode.MaxASCII, !unicode.In(r, unicode.Mn, unicode.Cf):
			columns++
		}
	}
	return columns
}
