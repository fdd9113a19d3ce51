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

// Defaults returns the settings of an empty environment.
func Defaults() *Settings {
	s := new(Settings)
	setDefaults(fieldsOf(s))
	return s
}

// Load reads settings from NAME=value entries. An unknown GOMPI_ name is a
// warning and a bad value an error; both give the nearest valid one. Even with
// an error the settings are usable: a bad value leaves its default in place.
func Load(environ []string) (s *Settings, warnings []string, err error) {
	s = new(Settings)
	warnings, err = load(fieldsOf(s), environ)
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

// fieldsOf lists the settings in the struct that registry points to.
func fieldsOf(registry any) []field {
	root := reflect.ValueOf(registry).Elem()
	var fields []field
	for _, f := range reflect.VisibleFields(root.Type()) {
		if f.Tag.Get("env") != "" {
			fields = append(fields, field{value: root.FieldByIndex(f.Index), tag: f.Tag})
		}
	}
	return fields
}

func setDefaults(fields []field) {
	for _, f := range fields {
		if text := f.tag.Get("default"); text != "" {
			f.set(text) // TestRegistry holds every default to be valid.
		}
	}
}

func load(fields []field, environ []string) (warnings []string, err error) {
	setDefaults(fields)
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
