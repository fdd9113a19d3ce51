// Package param is the one registry of gompi's settings.
//
// A setting is a field of Settings with these tags:
//
//	env      its environment variable, which starts with GOMPI_
//	default  its value when the variable is unset or empty
//	help     what it means, in a sentence or two
//	values   for a string, the comma-separated choices (optional)
//	min, max for a number, size or duration, inclusive bounds (optional)
//
// The field is a bool, int, Bytes, time.Duration or string.
package param

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

//go:generate go run ./gen ../../docs/settings.md

// Prefix starts the name of every setting.
const Prefix = "GOMPI_"

// Settings holds a value for every setting.
type Settings struct {
	Device
	Network
	InfiniBand
	Collectives
	Launch
	Join
	Checkpoints
	Failures
	Logging
	Backtraces
	Checking
	Profiling
}

// Setting describes one setting, with values written as a user would write them.
type Setting struct {
	Name    string
	Value   string
	Default string
	Accepts string // the valid values, such as "an integer from 1 to 64"
	Help    string
}

// A start loads the settings several times, so the tags are read only once.
var (
	settingsLayout  = sync.OnceValue(func() layout { return layoutOf(reflect.TypeFor[Settings]()) })
	defaultSettings = sync.OnceValue(func() (s Settings) {
		setDefaults(settingsLayout().in(&s))
		return s
	})
)

// Defaults returns the settings of an empty environment.
func Defaults() *Settings { return new(defaultSettings()) }

// Load reads settings from NAME=value entries. An unknown GOMPI_ name is a
// warning and a bad value an error; both give the nearest valid one. Even with
// an error the settings are usable: a bad value leaves its default in place.
func Load(environ []string) (s *Settings, warnings []string, err error) {
	s = Defaults()
	warnings, err = apply(settingsLayout().in(s), environ)
	if !s.WarnUnknown {
		warnings = nil
	}
	return s, warnings, err
}

// All describes every setting, sorted by name.
func (s *Settings) All() []Setting {
	var all []Setting
	defaults := fieldsOf(Defaults())
	for i, f := range fieldsOf(s) {
		all = append(all, Setting{
			Name:    f.name(),
			Value:   f.text(),
			Default: defaults[i].text(),
			Accepts: f.accepts(),
			Help:    f.tag.Get("help"),
		})
	}
	slices.SortFunc(all, func(a, b Setting) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// layout is the fields of a struct that are settings.
type layout []reflect.StructField

func layoutOf(registry reflect.Type) layout {
	return slices.DeleteFunc(reflect.VisibleFields(registry), func(f reflect.StructField) bool { return f.Tag.Get("env") == "" })
}

// in lists the settings in the struct that registry points to.
func (l layout) in(registry any) []field {
	root, fields := reflect.ValueOf(registry).Elem(), make([]field, len(l))
	for i, f := range l {
		fields[i] = field{value: root.FieldByIndex(f.Index), tag: f.Tag}
	}
	return fields
}

func fieldsOf(registry any) []field { return layoutOf(reflect.TypeOf(registry).Elem()).in(registry) }

func setDefaults(fields []field) {
	for _, f := range fields {
		if text := f.tag.Get("default"); text != "" {
			f.set(text) // TestRegistry holds every default to be valid.
		}
	}
}

func apply(fields []field, environ []string) (warnings []string, err error) {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name()
	}
	var failures []error
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		if len(name) < len(Prefix) || !strings.EqualFold(name[:len(Prefix)], Prefix) {
			continue
		}
		i := slices.Index(names, name)
		if i < 0 {
			warnings = append(warnings, fmt.Sprintf(
				"%s is not a setting and is ignored; the nearest is %s (`gompi info` lists them all)",
				name, Nearest(name, names)))
			continue
		}
		trimmed := strings.TrimSpace(text)
		if trimmed == "" {
			continue
		}
		if nearest, ok := fields[i].set(trimmed); !ok {
			failures = append(failures, fmt.Errorf(
				"%s=%q is not valid: it must be %s; the nearest valid value is %s",
				name, text, fields[i].accepts(), nearest))
		}
	}
	return warnings, errors.Join(failures...)
}
