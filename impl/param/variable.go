package param

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is the sort of value that a setting takes.
type Kind uint8

// The kinds.
const (
	Choice   Kind = iota // one of a few words; a bool is "false" or "true"
	Integer              // an int
	Size                 // bytes
	Duration             // nanoseconds
	Text                 // any string
)

// Variable is a setting as a program sees it.
type Variable struct {
	Name, Help string
	Group      string // the part of Settings that holds it, in lower case
	Kind       Kind
	Choices    []string
	Number     int // the value, or its index in Choices
	Text       string
}

// Variables describes every setting, in an order that never changes.
func (s *Settings) Variables() []Variable {
	var all []Variable
	for group, value := range reflect.ValueOf(s).Elem().Fields() {
		for _, f := range fieldsOf(value.Addr().Interface()) {
			all = append(all, f.variable(strings.ToLower(group.Name)))
		}
	}
	return all
}

func (f field) variable(group string) Variable {
	v := Variable{Name: f.name(), Help: f.tag.Get("help"), Group: group, Choices: f.choices(), Text: f.text()}
	switch value := f.value.Interface().(type) {
	case bool:
		v.Choices = []string{"false", "true"}
		if value {
			v.Number = 1
		}
	case int:
		v.Kind, v.Number = Integer, value
	case Bytes:
		v.Kind, v.Number = Size, int(value)
	case time.Duration:
		v.Kind, v.Number = Duration, int(value)
	default:
		if v.Number = slices.Index(v.Choices, v.Text); v.Choices == nil {
			v.Kind = Text
		}
	}
	return v
}

// Spell writes a value of Number as Load reads it. If it names no choice, Load refuses it.
func (v Variable) Spell(number int) string {
	switch {
	case v.Kind == Choice && number >= 0 && number < len(v.Choices):
		return v.Choices[number]
	case v.Kind == Duration:
		return strconv.Itoa(number) + "ns"
	}
	return strconv.Itoa(number)
}
