package console

// Styled is text that a Printer shows in a style, where it has colour.
type Styled struct {
	code string
	text string
}

// String returns the text without its style.
func (s Styled) String() string { return s.text }

// Plain is text without a style.
func Plain(text string) Styled { return Styled{"", text} }

// Bold marks headings and names.
func Bold(text string) Styled { return Styled{"1", text} }

// Faint marks what matters least.
func Faint(text string) Styled { return Styled{"2", text} }

// Red marks failure.
func Red(text string) Styled { return Styled{"31", text} }

// Green marks success.
func Green(text string) Styled { return Styled{"32", text} }

// Yellow marks a warning.
func Yellow(text string) Styled { return Styled{"33", text} }

// Cyan marks a constraint's name.
func Cyan(text string) Styled { return Styled{"36", text} }

// paint gives text the style of value, if it has one.
func (p *Printer) paint(value any, text string) string {
	if s, ok := value.(Styled); ok && p.colour && s.code != "" && text != "" {
		return "\x1b[" + s.code + "m" + text + "\x1b[0m"
	}
	return text
}
