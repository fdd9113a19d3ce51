package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gompi/impl/param"
)

const separator = ":"

// information is the answer to a flag such as --help, which ends the parse.
type information string

func (i information) Error() string { return string(i) }

func parse(args []string) (*request, error) {
	r := &request{sections: []*section{{}}}
	if err := r.read(args); err != nil {
		return nil, err
	}
	if len(r.current().Args) == 0 {
		return nil, errors.New("no program to run; try `mpiexec -n 4 ./program`, or see --help")
	}
	return r, nil
}

// read takes flags and programs from a command line, or from one line of a file.
func (r *request) read(words []string) (err error) {
	for len(words) > 0 && err == nil {
		switch word := words[0]; {
		case word == separator:
			if len(r.current().Args) == 0 {
				return errors.New(`no program before ":"`)
			}
			r.sections, words = append(r.sections, &section{}), words[1:]
		case word == "--" || !strings.HasPrefix(word, "-"):
			if word == "--" {
				words = words[1:]
			}
			if len(r.current().Args) > 0 {
				return errors.New(`a program after -configfile needs a ":" before it`)
			}
			end := slices.Index(words, separator)
			if end < 0 {
				end = len(words)
			}
			r.current().Args, words = words[:end], words[end:]
		default:
			words, err = r.readFlag(words)
		}
	}
	return err
}

// readFlag applies the flag at the start of words, and returns what follows it.
// One dash is as good as two, and the first value may follow an equals sign.
func (r *request) readFlag(words []string) (rest []string, err error) {
	typed, attached, hasAttached := strings.Cut(words[0], "=")
	f, err := findFlag(typed)
	if err != nil {
		return nil, err
	}
	rest = words[1:]
	count := len(strings.Fields(f.values))
	if hasAttached {
		if count == 0 {
			return nil, fmt.Errorf("%s takes no value", typed)
		}
		rest = slices.Concat([]string{attached}, rest)
	}
	if f.values == nameAndValue && len(rest) > 0 && strings.Contains(rest[0], "=") {
		count = 1
	}
	if len(rest) < count {
		return nil, fmt.Errorf("%s must be followed by %s", typed, f.values)
	}
	err = f.apply(r, rest[:count])
	if _, isAnswer := errors.AsType[information](err); err != nil && !isAnswer {
		err = fmt.Errorf("%s %q: %w", typed, strings.Join(rest[:count], " "), err)
	}
	return rest[count:], err
}

func findFlag(typed string) (flag, error) {
	name := strings.TrimLeft(typed, "-")
	var names []string
	spelling := map[string]string{}
	for _, f := range flags() {
		for spelled := range strings.FieldsSeq(f.names) {
			bare := strings.TrimLeft(spelled, "-")
			if bare == name {
				return f, nil
			}
			names, spelling[bare] = append(names, bare), spelled
		}
	}
	nearest := spelling[param.Nearest(name, names)]
	if letters := strings.TrimRight(name, "0123456789"); letters != name && spelling[letters] != "" {
		nearest = spelling[letters] + " " + name[len(letters):]
	}
	return flag{}, fmt.Errorf("unknown option %q; did you mean %s? (--help lists them all)", typed, nearest)
}

// readConfigFile takes one program, with its flags, from each line. A line of
// flags alone adds to the next.
func (r *request) readConfigFile(path string) error {
	if r.configFiles > 0 {
		return errors.New("one config file cannot name another")
	}
	r.configFiles++
	defer func() { r.configFiles-- }()
	err := eachLine(path, splitWords, func(words []string) error {
		if len(r.current().Args) > 0 && words[0] != separator {
			r.sections = append(r.sections, &section{})
		}
		return r.read(words)
	})
	if err == nil && len(r.current().Args) == 0 {
		return errors.New("the file ends without naming a program")
	}
	return err
}
