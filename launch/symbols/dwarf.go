package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"
)

// debugInfo is a module's DWARF. Only the units that are asked about get read.
type debugInfo struct {
	data  *dwarf.Data
	units []*unit
}

// unit is what one source file was compiled to.
type unit struct {
	code
	read      bool
	functions []code                  // each before those inlined into it
	scopes    map[dwarf.Offset]string // by function: its module, class or namespace, as in "halo::"
}

type code struct {
	entry  *dwarf.Entry
	ranges [][2]uint64
}

func (c code) holds(pc uint64) bool {
	// The linker leaves the code that it has dropped at address 0.
	return slices.ContainsFunc(c.ranges, func(r [2]uint64) bool { return r[0] != 0 && r[0] <= pc && pc < r[1] })
}

func debugSection(file *elf.File, name string) *elf.Section {
	return cmp.Or(file.Section(".debug_"+name), file.Section(".zdebug_"+name))
}

// readDebugInfo unpacks fewer sections than File.DWARF would.
func readDebugInfo(file *elf.File) *debugInfo {
	section := func(name string) []byte { return contents(debugSection(file, name)) }
	info := section("info")
	data, err := dwarf.New(section("abbrev"), nil, nil, info, section("line"), nil, section("ranges"), section("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "rnglists", "str_offsets"} {
		if data.AddSection(".debug_"+name, section(name)) != nil {
			return nil
		}
	}
	d, r := &debugInfo{data: data}, data.Reader()
	for range len(info) { // in a unit that is cut short, the reader finds empty entries for ever
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		if entry.Tag == dwarf.TagCompileUnit || entry.Tag == dwarf.TagSkeletonUnit {
			d.units = append(d.units, &unit{code: d.codeOf(entry)})
		}
		r.SkipChildren()
	}
	return d
}

func (d *debugInfo) codeOf(entry *dwarf.Entry) code {
	ranges, _ := d.data.Ranges(entry) // damaged ones hold no address
	return code{entry, ranges}
}

func (d *debugInfo) readUnit(u *unit) {
	u.read, u.scopes = true, map[dwarf.Offset]string{}
	r := d.data.Reader()
	r.Seek(u.entry.Offset)
	for scopes := []string{""}; ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return
		}
		scope := scopes[len(scopes)-1]
		switch entry.Tag {
		case 0:
			scopes = scopes[:len(scopes)-1]
		case dwarf.TagModule, dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType:
			if name, ok := entry.Val(dwarf.AttrName).(string); ok {
				scope += name + "::"
			}
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			if scope != "" {
				u.scopes[entry.Offset] = scope
			}
			if c := d.codeOf(entry); len(c.ranges) > 0 {
				u.functions = append(u.functions, c)
			}
		}
		if entry.Children {
			scopes = append(scopes, scope)
		}
		if len(scopes) <= 1 {
			return
		}
	}
}

// places returns at least one, and the innermost first.
func (d *debugInfo) places(pc uint64) (found []place) {
	i := slices.IndexFunc(d.units, func(u *unit) bool { return u.holds(pc) })
	if i < 0 {
		return []place{{}}
	}
	u := d.units[i]
	if !u.read {
		d.readUnit(u)
	}
	var here place
	var files []*dwarf.LineFile
	if lines, _ := d.data.LineReader(u.entry); lines != nil {
		here.File, here.Line = lineAt(lines, pc)
		files = lines.Files()
	}
	for _, f := range slices.Backward(u.functions) {
		if !f.holds(pc) {
			continue
		}
		here.Function, here.main = d.name(u, f.entry)
		if here.inlined = f.entry.Tag == dwarf.TagInlinedSubroutine; !here.inlined {
			break
		}
		found, here = append(found, here), place{}
		file, _ := f.entry.Val(dwarf.AttrCallFile).(int64)
		line, _ := f.entry.Val(dwarf.AttrCallLine).(int64)
		if 0 <= file && file < int64(len(files)) && files[file] != nil {
			here.File, here.Line = files[file].Name, int(line)
		}
	}
	return append(found, here)
}

// lineAt stands in for LineReader.SeekPC, which takes a unit's sequences to be in order.
func lineAt(lines *dwarf.LineReader, pc uint64) (file string, line int) {
	previous := dwarf.LineEntry{EndSequence: true}
	for next := previous; lines.Next(&next) == nil; previous = next {
		if !previous.EndSequence && previous.Address <= pc && pc < next.Address && previous.File != nil {
			return previous.File.Name, previous.Line
		}
	}
	return "", 0
}

// name follows a copy of a function to its definition, and that to its declaration.
func (d *debugInfo) name(u *unit, entry *dwarf.Entry) (name string, main bool) {
	r := d.data.Reader()
	for hops := 0; entry != nil && hops < 8; hops++ {
		if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			main, _ = entry.Val(dwarf.AttrMainSubprogram).(bool)
			if strings.HasPrefix(name, fortranMain) {
				name = sourceName(name)
			}
			return u.scopes[entry.Offset] + name, main
		}
		origin, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if origin, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		r.Seek(origin)
		entry, _ = r.Next() // nil if damaged
	}
	return "", false
}
