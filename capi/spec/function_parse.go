package spec

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

//go:embed functions/*.api
var functionFiles embed.FS

// Functions returns every MPI_ and MPIX_ function, sorted by name. It panics,
// naming the line, if the table is malformed.
func Functions() []*Function {
	return slices.DeleteFunc(Entries(), (*Function).Internal)
}

// Entries returns the whole table: Functions and the internal entry points.
func Entries() []*Function {
	all, err := loadFunctions(functionFiles)
	if err != nil {
		panic(err)
	}
	return all
}

func loadFunctions(files fs.FS) ([]*Function, error) {
	names, err := fs.Glob(files, "functions/*.api")
	if err != nil {
		return nil, err
	}
	kinds := allKinds()
	var all []*Function
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		chapter, err := parseChapter(name, string(text), kinds)
		if err != nil {
			return nil, err
		}
		all = append(all, chapter...)
	}
	slices.SortFunc(all, func(a, b *Function) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		if all[i].Name == all[i-1].Name {
			return nil, fmt.Errorf("%s is in the table twice", all[i].Name)
		}
	}
	return all, nil
}

func parseChapter(file, text string, kinds map[string]*Kind) ([]*Function, error) {
	var all []*Function
	for i, line := range strings.Split(text, "\n") {
		var err error
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '\t' && len(all) > 0:
			err = all[len(all)-1].addBodyLine(line[1:])
		default:
			f := &Function{Chapter: strings.TrimSuffix(path.Base(file), ".api"), HasC: true, HasFortran: true}
			err = f.parseSignature(line, kinds)
			all = append(all, f)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	for _, f := range all {
		if !f.HasForms {
			continue
		}
		forms, err := f.otherForms(kinds)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, forms...)
	}
	return all, nil
}

func (f *Function) addBodyLine(line string) error {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "go":
		f.Go = append(f.Go, rest)
	case "c":
		f.C = append(f.C, rest)
	case "fast":
		f.Fast = rest
	default:
		return fmt.Errorf("a body line starts with go, c or fast, not %q", word)
	}
	f.Supported = len(f.Go)+len(f.C) > 0
	if len(f.Go) > 0 && len(f.C) > 0 {
		return errors.New("a function has a Go body or a C body, not both")
	}
	return nil
}

func (f *Function) parseSignature(line string, kinds map[string]*Kind) error {
	open, end := strings.Index(line, "("), strings.LastIndex(line, ")")
	if open < 0 || end < open {
		return errors.New("expected NAME(PARAMETERS) MARKS")
	}
	f.Name, f.ReportedAs = line[:open], line[:open]
	f.Extension = strings.HasPrefix(f.Name, "MPIX_")
	if list := line[open+1 : end]; list != "" {
		for text := range strings.SplitSeq(list, ", ") {
			p, err := parseParam(strings.Fields(text), kinds)
			if err != nil {
				return fmt.Errorf("parameter %q: %w", text, err)
			}
			f.Params = append(f.Params, p)
		}
	}
	for _, mark := range strings.Fields(line[end+1:]) {
		switch mark {
		case "large":
			f.HasLarge = true
		case "nofortran":
			f.HasFortran = false
		case "noc":
			f.HasC = false
		case "removed":
			f.Removed = true
		case "anytime":
			f.AnyTime = true
		case "tool":
			f.AnyTime, f.Tool = true, true
		case "forms":
			f.HasForms = true
		case "collective":
			f.Collective = true
		default:
			if name, ok := strings.CutPrefix(mark, "as:"); ok {
				f.ReportedAs = name
			} else if f.Returns = kinds[strings.TrimPrefix(mark, "returns:")]; f.Returns == nil {
				return fmt.Errorf("unknown mark %q", mark)
			}
		}
	}
	return nil
}

func parseParam(words []string, kinds map[string]*Kind) (Param, error) {
	p := Param{Dir: In}
	if len(words) > 2 && (words[1] == string(Out) || words[1] == string(InOut)) {
		p.Dir = Direction(words[1])
		words = slices.Delete(words, 1, 2)
	}
	if len(words) < 2 {
		return p, errors.New("expected NAME [out|inout] KIND MARKS")
	}
	p.Name = words[0]
	kind, length, bracketed := strings.Cut(strings.TrimSuffix(words[1], "]"), "[")
	kind, p.Callback, _ = strings.Cut(kind, ":")
	if p.Kind = kinds[kind]; p.Kind == nil {
		return p, fmt.Errorf("unknown kind %q", kind)
	}
	if kind == "buffer" {
		p.Count, p.Datatype, _ = strings.Cut(length, "*")
	} else if strings.Contains(length, "(") {
		p.Array, p.LengthGo = true, length
	} else {
		p.Array, p.Length = bracketed && kind != "string", length
	}
	marks := map[string]*bool{
		"const": &p.Const, "async": &p.Async, "root": &p.RootOnly, "byref": &p.ByRef,
		"conly": &p.COnly, "large": &p.LargeOnly, "twin": &p.Twin, "nullable": &p.Nullable,
		"unchecked": &p.Unchecked,
	}
	for _, mark := range words[2:] {
		if marks[mark] == nil {
			return p, fmt.Errorf("unknown mark %q", mark)
		}
		*marks[mark] = true
	}
	return p, nil
}
