package templates

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp/syntax"
	"strconv"
	"strings"
	"text/template/parse"
	"unicode"

	yaml "github.com/zclconf/go-cty-yaml"
)

// parameter is what a function requires of one argument.
type parameter struct {
	want    string
	takes   kind              // unknown takes anything
	accepts func(string) bool // nil accepts every string
	role    Role
}

// Role is what a function does with an argument, where its kind does not tell all.
type Role int

// The roles. Only the template's task can judge the exported ones.
const (
	NamesFile     Role = iota + 1 // on the client
	NamesVariable                 // of the environment, which must be set
	compared
	divisor
	size // it cannot be negative
	key  // into the first argument
)

var intText = encoded("a whole number in a string", func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) })

// parameters are the words for them in the tables of functions.
var parameters = map[string]parameter{
	"any":        {},
	"comparable": {role: compared},
	"ordered":    {want: "a number or a string", takes: numeric | text, role: compared},
	"container":  {want: "a list, a map or a string", takes: ^(numeric | boolean | nothing | item)},
	"key":        {role: key},
	"function":   {want: "a function", takes: object},
	"sequence":   {want: "a list", takes: sequence},
	"haystack":   {want: "a list", takes: sequence | nothing},
	"strings":    {want: "a list of strings", takes: list | nothing},
	"dict":       {want: "a map such as sprig_dict or parseJSON gives", takes: dict | nothing},
	"bool":       {want: "true or false", takes: boolean},
	"int":        {want: "a whole number", takes: integer},
	"size":       {want: "a whole number", takes: integer, role: size},
	"count":      {want: "a whole number", takes: whole | text, accepts: intText.accepts},
	"number":     {want: "a number", takes: numeric},
	"divisor":    {want: "a number", takes: numeric, role: divisor},
	"by":         {role: divisor},
	"string":     {want: "a string", takes: text},
	"file":       {want: "a path", takes: text, role: NamesFile},
	"variable":   {want: "a name", takes: text, role: NamesVariable},
	"service":    {want: "the name of a service", takes: text, accepts: isServiceQuery},
	"regexp":     {want: "a regular expression", takes: text, accepts: isRegexp},
	"yaml":       {want: "YAML", takes: text, accepts: isYAML},
	"json":       encoded("JSON", func(s string) (v json.RawMessage, err error) { return v, json.Unmarshal([]byte(s), &v) }),
	"base64":     encoded("base64", base64.StdEncoding.DecodeString),
	"base64-url": encoded("base64 for URLs", base64.URLEncoding.DecodeString),
	"bool-text":  encoded(`"true" or "false"`, strconv.ParseBool),
	"float-text": encoded("a number in a string", func(s string) (float64, error) { return strconv.ParseFloat(s, 64) }),
	"int-text":   intText,
	"uint-text":  encoded("a string of digits", func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) }),
}

// encoded is a string that the function parses. All of them take an empty one.
func encoded[T any](want string, parse func(string) (T, error)) parameter {
	return parameter{want: want, takes: text, accepts: func(literal string) bool {
		_, err := parse(literal)
		return literal == "" || err == nil
	}}
}

// longestParsed bounds the patterns and the YAML that are judged, whose parsers are costly.
const longestParsed = 200

func isRegexp(pattern string) bool {
	if len(pattern) > longestParsed {
		return true
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}

// isYAML judges only the structure of a plain document. A client takes more tags,
// keys and values than this parser does, so no letter keeps its meaning. It also
// stops at the end of the first value, whatever follows.
func isYAML(document string) bool {
	if len(document) > longestParsed || strings.TrimSpace(document) == "" || strings.ContainsAny(document, `!&*<?~#%\`) || strings.Contains(document, "--") || strings.Contains(document, "..") {
		return true
	}
	_, err := yaml.Standard.ImpliedType(bytes.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return 'x'
		}
		return r
	}, []byte(document)))
	return err == nil || strings.Contains(err.Error(), "<document start>")
}

func isServiceQuery(query string) bool {
	name := query[strings.LastIndex(query, ".")+1:] // a tag may come first
	return query != "" && !strings.ContainsAny(name, ` ${}"/|`)
}

func (in *inspection) checkArguments(name parse.Node, f *Function, args []value, r reach) {
	for i := range args {
		p := f.parameter(i, len(args))
		if refused := in.refusal(p, args[i]); refused != "" {
			in.fails(r, name, f.Name, "calls %s, whose argument %d must be %s, with %s.%s", f.Name, i+1, p.want, refused, in.convertHint(args[i], p))
		} else if fault := misuse(f, p.role, args, i); fault != "" {
			in.fails(r, name, f.Name, "%s", fault)
		}
	}
}

// refusal describes a value that a parameter cannot take. It is empty otherwise.
func (in *inspection) refusal(p parameter, v value) string {
	switch {
	case p.takes == integer && v.kind&long != 0:
		return "one of 64 bits, as parseInt and arithmetic give"
	case p.takes != unknown && v.is(^p.takes):
		return v.String()
	case p.accepts == nil || v.kind != text:
	case v.literal && !p.accepts(v.text):
		return "a string that is none"
	case v.env != "" && in.Example != nil:
		if example, known := in.Example(v.env); known && !p.accepts(example) {
			return fmt.Sprintf("the value of %.80s, which is none", v.env)
		}
	}
	return ""
}

// misuse says why an argument of a kind that its parameter takes does not suit its
// role or the other arguments. It is empty otherwise.
func misuse(f *Function, role Role, args []value, i int) string {
	first, arg := args[0], args[i]
	switch {
	case role == compared && i == 1:
		return mismatch(first, arg)
	case role == divisor && arg.literal && arg.text == "0" && args[1-i].is(whole):
		return fmt.Sprintf("divides by zero. Argument %d of %s is the divisor.", i+1, f.Name)
	case role == size && arg.literal && strings.HasPrefix(arg.text, "-") && strings.Trim(arg.text, "-0.") != "":
		return fmt.Sprintf("calls %s with a negative number.", f.Name)
	case role == key && i == 1 && (first.is(text|sequence) && arg.is(^whole) || first.is(dict|stringMap|nomadVariable) && arg.is(numeric|boolean)):
		return fmt.Sprintf("calls %s on %s, where %s is no index.", f.Name, first, arg)
	}
	return ""
}

// mismatch says why two values cannot be compared.
func mismatch(a, b value) string {
	const compound = sequence | dict | stringMap | item
	switch {
	case a.is(whole) && b.is(float), a.is(float) && b.is(whole):
		return "compares a whole number with a floating-point one. Make both the same, as by writing 1.0 for 1."
	case a.is(numeric) && b.is(numeric):
	case a.is(scalar) && b.is(scalar) && a.kind != b.kind:
		return fmt.Sprintf("compares %s with %s. Quote the one, or convert the other with parseInt or parseBool.", a, b)
	case a.is(scalar) && b.is(item), a.is(item) && b.is(scalar):
		return fmt.Sprintf("compares %s with %s.%s", a, b, itemHint)
	case a.is(scalar) && b.is(compound), a.is(compound) && b.is(scalar):
		return fmt.Sprintf("compares %s with %s. To look inside one, use contains or index.", a, b)
	}
	return ""
}

const itemHint = " Add .Value to the item to get its text."

func (in *inspection) convertHint(arg value, p parameter) string {
	switch {
	case arg.kind == item:
		return itemHint
	case arg.kind == anyList && p.takes&list != 0:
		return " Convert it with sprig_toStrings."
	case arg.kind == nothing:
		return in.foreignHint()
	case arg.literal:
	case p.takes == integer && arg.is(text|long|float):
		return " Convert it with sprig_int."
	case p.takes == numeric && arg.kind == text:
		return " Convert it with parseInt."
	case p.takes == boolean && arg.kind == text:
		return " Convert it with parseBool."
	}
	return ""
}
