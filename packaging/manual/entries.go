package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// entry is one option or subcommand.
type entry struct {
	Names  []string
	Values string // a placeholder for each word that follows
	Help   string
}

// Arity is the number of words that follow the option.
func (e entry) Arity() int { return len(strings.Fields(e.Values)) }

// Choices lists the words of a value such as ssh|rsh, and nothing for a placeholder.
func (e entry) Choices() []string {
	if !strings.Contains(e.Values, "|") || strings.Contains(e.Values, ",") {
		return nil
	}
	return slices.DeleteFunc(strings.Split(e.Values, "|"), func(word string) bool { return word == "N" })
}

// Bare gives the names without their dashes.
func (e entry) Bare() []string {
	var names []string
	for _, name := range e.Names {
		names = append(names, strings.TrimLeft(name, "-"))
	}
	return names
}

// Typed gives the names up to any value that is part of the word, as in -cc=.
func (e entry) Typed() []string {
	var names []string
	for _, name := range e.Names {
		name, _, _ = strings.Cut(name, "[")
		names = append(names, strings.SplitAfter(name, "=")[0])
	}
	return names
}

// readTable reads the list that a function returns, each row of which starts with
// three strings. The commands cannot be asked: they may be built for another machine.
func readTable(path, function string) ([]entry, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	constants := map[string]ast.Expr{}
	var table *ast.CompositeLit
	inside := false
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, value := range node.Values {
				constants[node.Names[i].Name] = value
			}
		case *ast.FuncDecl:
			inside = node.Name.Name == function
		case *ast.CompositeLit:
			if inside && table == nil {
				table = node
			}
		}
	}
	if table == nil {
		return nil, fmt.Errorf("%s has no function %s that returns a list", path, function)
	}
	var entries []entry
	for _, row := range table.Elts {
		texts := leadingStrings(row, constants)
		if len(texts) < 3 {
			return nil, fmt.Errorf("%v: the row must start with three plain strings", positions.Position(row.Pos()))
		}
		entries = append(entries, entry{strings.Fields(texts[0]), texts[1], texts[2]})
	}
	return entries, nil
}

func leadingStrings(row ast.Expr, constants map[string]ast.Expr) (texts []string) {
	fields, ok := row.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	for _, field := range fields.Elts {
		if name, ok := field.(*ast.Ident); ok {
			field = constants[name.Name]
		}
		literal, ok := field.(*ast.BasicLit)
		if !ok {
			break
		}
		text, err := strconv.Unquote(literal.Value)
		if err != nil {
			break
		}
		texts = append(texts, text)
	}
	return texts
}

// askWrappers merges the options in the help of the wrappers, which are scripts.
func askWrappers(wrappers []string) ([]entry, error) {
	var entries []entry
	for _, wrapper := range wrappers {
		help, err := exec.Command("env", "-u", "MPICH_RECURSION_CHECK", wrapper, "-help").Output()
		if err != nil {
			return nil, fmt.Errorf("%s -help: %w", wrapper, err)
		}
		lines := strings.Split(string(help), "\n")
		for i, line := range lines[:len(lines)-1] {
			if !strings.HasPrefix(line, "  -") {
				continue
			}
			text, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " (now: ")
			found := entry{Names: strings.Split(line[2:], ", "), Help: text}
			if at := slices.IndexFunc(entries, func(e entry) bool { return e.Names[0] == found.Names[0] }); at >= 0 {
				entries[at] = found // -fc is also in the help of mpif77, which comes before mpifort
			} else {
				entries = append(entries, found)
			}
		}
	}
	return entries, nil
}
