package param

import (
	"reflect"
	"slices"
	"strings"
)

// field is one setting: where its value lives, and the tags that describe it.
type field struct {
	value reflect.Value
	tag   reflect.StructTag
}

func (f field) name() string { return f.tag.Get("env") }

// choices lists the valid values of a string, or nil if any text will do.
func (f field) choices() []string {
	if values := f.tag.Get("values"); values != "" {
		return strings.Split(values, ",")
	}
	return nil
}

// set stores the value that text spells, or else returns the nearest valid text.
func (f field) set(text string) (nearest string, ok bool) {
	switch f.value.Kind() {
	case reflect.Bool:
		return f.setBool(text)
	case reflect.String:
		return f.setString(text)
	default:
		return f.setQuantity(text)
	}
}

func (f field) setBool(text string) (nearest string, ok bool) {
	// Spellings of false and of true alternate.
	words := []string{"0", "1", "false", "true", "no", "yes", "off", "on"}
	for i, word := range words {
		if strings.EqualFold(text, word) {
			f.value.SetBool(i%2 == 1)
			return "", true
		}
	}
	if number, _ := leadingNumber(text); number != 0 {
		return "1", false
	}
	return Nearest(text, words), false
}

func (f field) setString(text string) (nearest string, ok bool) {
	choices := f.choices()
	if choices != nil && !slices.Contains(choices, text) {
		nearest = Nearest(text, choices)
		if !strings.EqualFold(text, nearest) {
			return nearest, false
		}
		text = nearest
	}
	f.value.SetString(text)
	return "", true
}

func (f field) setQuantity(text string) (nearest string, ok bool) {
	q := quantityOf(f.value.Type())
	n, exact := q.parse(text)
	if !exact {
		var found bool
		if n, found = q.guess(text); !found {
			n, _ = q.parse(f.tag.Get("default"))
		}
	}
	low, high := q.bounds(f.tag)
	if !exact || n < low || n > high {
		return q.format(min(max(n, low), high)), false
	}
	f.value.SetInt(n)
	return "", true
}

// text writes the value so that set reads it back.
func (f field) text() string {
	switch f.value.Kind() {
	case reflect.Bool:
		if f.value.Bool() {
			return "1"
		}
		return "0"
	case reflect.String:
		return f.value.String()
	default:
		return quantityOf(f.value.Type()).format(f.value.Int())
	}
}

// accepts describes the valid values, to follow the words "it must be".
func (f field) accepts() string {
	switch f.value.Kind() {
	case reflect.Bool:
		return "0 or 1"
	case reflect.String:
		if choices := f.choices(); choices != nil {
			return "one of " + strings.Join(choices, ", ")
		}
		return "any text"
	}
	q := quantityOf(f.value.Type())
	low, high := f.tag.Get("min"), f.tag.Get("max")
	switch {
	case low != "" && high != "":
		return q.noun + " from " + low + " to " + high + q.hint
	case low != "":
		return q.noun + " of at least " + low + q.hint
	case high != "":
		return q.noun + " of at most " + high + q.hint
	}
	return q.noun + q.hint
}
