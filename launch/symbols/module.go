package symbols

import (
	"cmp"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"syscall"

	"gompi/impl/callstack"
)

// module is a program or library. One that cannot be read knows no names.
type module struct {
	path      string
	ours      bool         // one of gompi's libraries
	functions []elf.Symbol // by address
	debugPath string       // of the file with its DWARF, until that has been read
	debug     *debugInfo
	known     map[uint64][]place
}

// place is a function that is active at an address.
type place struct {
	Site
	inlined bool // into the next
	main    bool
}

// attempt gives up on a damaged file, over which debug/elf and debug/dwarf may panic.
func attempt(read func()) {
	defer func() { _ = recover() }()
	read()
}

// withELF calls use if path is an ELF file.
func withELF(path string, use func(*elf.File, *os.File)) {
	raw, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would block
	if err != nil {
		return
	}
	defer func() { _ = raw.Close() }()
	attempt(func() {
		if file, err := elf.NewFile(raw); err == nil {
			use(file, raw)
		}
	})
}

func readModule(path, debugRoot string) *module {
	m := &module{path: path, known: map[uint64][]place{}}
	name := filepath.Base(path)
	withELF(path, func(file *elf.File, _ *os.File) {
		if sonames, _ := file.DynString(elf.DT_SONAME); len(sonames) > 0 {
			name = sonames[0]
		}
		if m.functions = functionsOf(file.Symbols); len(m.functions) == 0 {
			m.functions = functionsOf(file.DynamicSymbols)
		}
		if debugSection(file, "info") != nil {
			m.debugPath = path
			return
		}
		m.debugPath = findDebugFile(path, file, debugRoot)
		withELF(m.debugPath, func(separate *elf.File, _ *os.File) {
			if all := functionsOf(separate.Symbols); len(all) > len(m.functions) {
				m.functions = all
			}
		})
	})
	m.ours = callstack.IsOurs(name)
	if name == "libc.so.6" {
		m.debugPath = "" // it is in most stacks, and its lines take long to unpack and tell little
	}
	return m
}

func functionsOf(table func() ([]elf.Symbol, error)) []elf.Symbol {
	all, _ := table() // a stripped file has none
	all = slices.DeleteFunc(all, func(s elf.Symbol) bool {
		return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Section == elf.SHN_UNDEF || s.Size == 0
	})
	// Of a function's aliases the shortest is likeliest to be the one that programs use.
	slices.SortFunc(all, func(a, b elf.Symbol) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(len(a.Name), len(b.Name)))
	})
	return slices.CompactFunc(all, func(a, b elf.Symbol) bool { return a.Value == b.Value })
}

func (m *module) symbol(offset uint64) string {
	i := sort.Search(len(m.functions), func(i int) bool { return m.functions[i].Value > offset }) - 1
	if i < 0 || offset-m.functions[i].Value >= m.functions[i].Size {
		return ""
	}
	return m.functions[i].Name
}

// places returns at least one, and the innermost first.
func (m *module) places(offset uint64) []place {
	if found := m.known[offset]; found != nil {
		return found
	}
	if m.debugPath != "" {
		withELF(m.debugPath, func(file *elf.File, _ *os.File) { m.debug = readDebugInfo(file) })
		m.debugPath = ""
	}
	found := []place{{}}
	if m.debug != nil {
		attempt(func() { found = m.debug.places(offset) })
	}
	for i := range found {
		found[i].Module, found[i].Offset = m.path, offset
	}
	outer, symbol := &found[len(found)-1], m.symbol(offset)
	outer.Function = cmp.Or(outer.Function, sourceName(symbol))
	outer.main = outer.main || symbol == "main" || symbol == fortranMain
	m.known[offset] = found
	return found
}
