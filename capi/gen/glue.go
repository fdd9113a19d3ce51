package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// The table's parameters take the names of some packages, so those get others.
const glueHeader = `

package bind

import (
	"gompi/capi/abi"
	"gompi/impl/coll"
	"gompi/impl"
	types "gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/tool"
	release "gompi/impl/version"
)
`

func emitGlue() files {
	var table, bodies strings.Builder
	for _, f := range crossing() {
		name := "call" + strings.ReplaceAll(f.Name, "_", "")
		fmt.Fprintf(&table, "{%s, %q, %t},\n", name, f.ReportedAs, f.AnyTime)
		fmt.Fprintf(&bodies, "\nfunc %s(c *call) (err error) {\n%s\nreturn err\n}\n", name, strings.Join(glueBody(f), "\n"))
	}
	return files{"capi/bind/glue.go": "// " + generatedNotice + glueHeader +
		"\nvar functions = [...]function{\n" + table.String() + "}\n" + bodies.String()}
}

// glue gathers the parts of one function's Go side.
type glue struct {
	f      *spec.Function
	code   string // the table's statements
	load   []string
	check  []string // loads that need other parameters
	late   []string // loads that need those to be valid
	always []string // stores that happen on failure too
	store  []string
}

func glueBody(f *spec.Function) []string {
	g := &glue{f: f, code: strings.Join(f.Go, "\n")}
	// Communicators come first, since they decide whose error handler runs.
	for _, first := range []bool{true, false} {
		for i, p := range f.Params {
			if (p.Kind.Name == "comm") == first {
				g.param(i, p)
			}
		}
	}
	code := regexp.MustCompile(`@\w+`).ReplaceAllStringFunc(g.code, func(name string) string {
		return fmt.Sprintf("c.addr(%d)", g.index(name[1:]))
	})
	var lines []string
	if f.Tool {
		lines = append(lines, "if !tools.Initialized() {\nreturn tool.ErrNotInitialized\n}")
	}
	for _, stage := range [][]string{slices.Concat(g.load, g.check), g.late} {
		if len(stage) > 0 {
			lines = append(append(lines, stage...), "if c.err != nil {\nreturn c.err\n}")
		}
	}
	lines = append(append(lines, code), g.always...)
	if len(g.store) > 0 {
		lines = append(lines, "if err == nil {\n"+strings.Join(g.store, "\n")+"\n}")
	}
	return lines
}

func (g *glue) index(name string) int {
	i := slices.IndexFunc(g.f.Params, func(p spec.Param) bool { return p.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("%s has no parameter %q", g.f.Name, name))
	}
	return i
}

func (g *glue) mentions(name string) bool {
	return regexp.MustCompile(`(^|[^\w@."])` + name + `\b`).MatchString(g.code)
}

func (g *glue) has(match func(spec.Param) bool) bool { return slices.ContainsFunc(g.f.Params, match) }

// isHandle includes keyvals, which are plain integers to the program.
func isHandle(p spec.Param) bool { return p.Kind.Handle || p.Kind.Name == "keyval" }

func title(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

// width is the Go expression for the size of the parameter's C integers.
func (g *glue) width(p spec.Param) string {
	switch {
	case p.Kind.C != "int" && !p.Kind.Handle:
		return "8"
	case p.Kind.LargeC != "" && g.f.HasLarge:
		return "c.countWidth()"
	}
	return "4"
}

func (g *glue) param(i int, p spec.Param) {
	switch {
	case !g.mentions(p.Name):
		describesBuffer := g.has(func(b spec.Param) bool { return b.Datatype == p.Name })
		if isHandle(p) && !describesBuffer && !p.Unchecked && !g.f.Tool {
			g.load = append(g.load, g.input(i, p))
		}
	case p.Array:
		g.array(i, p)
	case p.Dir == spec.Out && p.Kind.Name != "buffer":
		g.output(i, p)
	default:
		g.load = append(g.load, p.Name+" := "+g.input(i, p))
		if p.Dir == spec.InOut && p.Indirect() && !p.Kind.Record && (!isHandle(p) || p.Kind.Name == "request") {
			g.storeScalar(i, p)
		}
	}
}

// input returns the expression that reads and checks a parameter.
func (g *glue) input(i int, p spec.Param) string {
	value := fmt.Sprintf("c.int(%d)", i)
	if p.Indirect() {
		value = fmt.Sprintf("c.intAt(%d, %s, %q)", i, g.width(p), p.Name)
	}
	switch kind := p.Kind.Name; {
	case kind == "datatype" && g.f.Collective:
		return fmt.Sprintf("uncheckedDatatype(int32(%s))", value)
	case p.Unchecked:
		return fmt.Sprintf("%ss.get(int32(%s))", kind, value)
	case isHandle(p):
		if p.Nullable {
			return fmt.Sprintf("c.%sOrNull(int32(%s), %q)", kind, value, p.Name)
		}
		return fmt.Sprintf("c.%s(int32(%s), %q)", kind, value, p.Name)
	case p.Count != "" && g.f.Collective:
		return fmt.Sprintf("c.uncheckedBuffer(%d, %d, %d)", i, g.index(p.Count), g.index(p.Datatype))
	case p.Count != "":
		return fmt.Sprintf("c.buffer(%d, %d, %d, %q, %q, %q)", i, g.index(p.Count), g.index(p.Datatype), p.Name, p.Count, p.Datatype)
	case kind == "string" || kind == "status":
		return fmt.Sprintf("c.%s(%d, %q)", kind, i, p.Name)
	case p.Kind.Pointer:
		return fmt.Sprintf("c.addr(%d)", i)
	case kind == "logical":
		return value + " != 0"
	}
	return value
}

func (g *glue) output(i int, p spec.Param) {
	goType := "int"
	switch kind := p.Kind.Name; {
	case isHandle(p) || kind == "status":
		goType = kind + "Value"
	case kind == "string":
		goType = "string"
	case kind == "logical":
		goType = "bool"
	case p.Kind.Pointer:
		goType = "mem.Addr"
	}
	check := fmt.Sprintf("c.pointer(%d, %q)", i, p.Name)
	g.load = append(g.load, onlyWhenPresent(p, check), "var "+p.Name+" "+goType)
	g.storeScalar(i, p)
}

func onlyWhenPresent(p spec.Param, statement string) string {
	if p.LargeOnly {
		return "if c.large() {\n" + statement + "\n}"
	}
	return statement
}

func (g *glue) storeScalar(i int, p spec.Param) {
	switch kind := p.Kind.Name; {
	case kind == "group": // it inherits the session of the call's arguments
		g.always = append(g.always, fmt.Sprintf("c.storeInt(%d, 4, int(c.groupHandle(%s)))", i, p.Name))
	case kind == "file": // a pointer in C
		g.always = append(g.always, fmt.Sprintf("c.storeInt(%d, 8, int(fileHandle(%s)))", i, p.Name))
	case isHandle(p):
		g.always = append(g.always, fmt.Sprintf("c.storeInt(%d, 4, int(%sHandle(%s)))", i, kind, p.Name))
	case kind == "status":
		g.addStore(p, fmt.Sprintf("c.storeStatus(%d, &%s)", i, p.Name))
	case kind == "logical":
		g.addStore(p, fmt.Sprintf("c.storeInt(%d, 4, truth(%s))", i, p.Name))
	case p.Length == "MPI_MAX_INFO_KEY": // unlike the other limits, it does not count the NUL
		g.addStore(p, fmt.Sprintf("storeString(c.addr(%d), abi.%s+1, %s)", i, p.Length, p.Name))
	case kind == "string" && strings.HasPrefix(p.Length, "MPI_"):
		g.addStore(p, fmt.Sprintf("storeString(c.addr(%d), abi.%s, %s)", i, p.Length, p.Name))
	case kind == "string":
		g.addStore(p, fmt.Sprintf("storeString(c.addr(%d), %s+1, %s)", i, g.length(p), p.Name))
	case p.Kind.Pointer:
		g.addStore(p, fmt.Sprintf("c.storeInt(%d, 8, int(%s))", i, p.Name))
	default:
		g.addStore(p, fmt.Sprintf("c.storeInt(%d, %s, %s)", i, g.width(p), p.Name))
	}
}

// addStore applies two rules of the standard. A false flag leaves the other
// outputs alone. A call that completes operations reports them even if one failed.
func (g *glue) addStore(p spec.Param, statement string) {
	completes := g.has(func(q spec.Param) bool { return q.Kind.Name == "status" && q.Dir == spec.Out })
	flagged := g.has(func(q spec.Param) bool { return q.Name == "flag" && q.Dir == spec.Out })
	if flagged && p.Name != "flag" && p.Kind.Name != "index" {
		condition := "flag"
		if p.Array {
			condition = "flag || err != nil"
		}
		statement = "if " + condition + " {\n" + statement + "\n}"
	}
	statement = onlyWhenPresent(p, statement)
	if completes {
		g.always = append(g.always, statement)
	} else {
		g.store = append(g.store, statement)
	}
}

// length returns the expression for the room that p has, and checks it.
func (g *glue) length(p spec.Param) string {
	name := p.Length
	if g.f.Params[g.index(name)].Dir == spec.Out {
		name = "incount"
	}
	check := fmt.Sprintf("c.length(%d, %q)", g.index(name), name)
	if !slices.Contains(g.load, check) {
		g.load = append(g.load, check)
	}
	return fmt.Sprintf("c.int(%d)", g.index(name))
}

func (g *glue) array(i int, p spec.Param) {
	view := fmt.Sprintf("c.array(%d, %s, %q)", i, g.width(p), p.Name)
	element := cmp.Or(map[string]string{
		"logical": "bools", "datatype": "datatypes", "request": "requests",
		"status": "statuses", "ranges": "ranges", "index": "indices",
	}[p.Kind.Name], "ints")
	if p.LengthGo != "" {
		if g.f.Collective {
			element = "unchecked" + title(element)
		}
		g.late = append(g.late, fmt.Sprintf("%s := %s.%s(%s)", p.Name, view, element, p.LengthGo))
		return
	}
	n := g.length(p)
	switch {
	case p.Dir != spec.Out || element == "statuses" || element == "indices":
		g.check = append(g.check, fmt.Sprintf("%s := %s.%s(%s)", p.Name, view, element, n))
	default:
		goType := map[string]string{"bools": "bool", "datatypes": "datatypeValue", "ints": "int"}[element]
		g.check = append(g.check, fmt.Sprintf("%s.holds(%s)", view, n), "var "+p.Name+" []"+goType)
	}
	if p.Dir == spec.In {
		return
	}
	if g.f.Params[g.index(p.Length)].Dir == spec.Out {
		n = p.Length
	}
	arguments := fmt.Sprintf("first(%s, %s)", p.Name, n)
	if element == "statuses" {
		arguments += ", err"
	}
	store := fmt.Sprintf("%s.store%s(%s)", view, title(strings.Replace(element, "indices", "ints", 1)), arguments)
	if element == "requests" {
		g.always = append(g.always, store)
	} else {
		g.addStore(p, store)
	}
}
