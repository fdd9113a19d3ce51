package abi

import (
	"debug/elf"
	"regexp"
	"strings"
	"testing"
)

var (
	// publicSymbol matches what a program, a tool or an mpif.h common block refers to.
	publicSymbol = regexp.MustCompile(`^(P?MPIX?_|p?mpix?_|MPIR_Dup_fn$|MPIR_F(08)?_|mpipriv|mpifcmb|mpirinitf_$|pmpix?r_|__gompi_choice_MOD_|__mpi_(f08|constants|sizeofs)_)`)
	// moduleSymbol matches the routines of the mpi_f08 module, which have one spelling.
	moduleSymbol   = regexp.MustCompile(`^(mpix?)(_.*_f08(ts)?(_large)?_)$`)
	cFunction      = regexp.MustCompile(`^MPIX?_.*[a-z]`)
	fortranRoutine = regexp.MustCompile(`^(mpix?_.*[^_])_$`)
)

func TestExportsEverySymbolOfMPICH(t *testing.T) {
	for name, find := range map[string]func(*testing.T) install{"4.0.2": debianMPICH, "5.0.2": currentMPICH} {
		t.Run(name, func(t *testing.T) {
			ours, compared := exports(t, gompi(t)), 0
			for name, want := range exports(t, find(t)) {
				if !publicSymbol.MatchString(name) {
					continue
				}
				compared++
				got, ok := ours[name]
				switch kind := elf.ST_TYPE(want.Info); {
				case !ok:
					t.Errorf("%s is not exported", name)
				case elf.ST_TYPE(got.Info) != kind:
					t.Errorf("%s is %v, want %v", name, elf.ST_TYPE(got.Info), kind)
				case kind == elf.STT_OBJECT && got.Size != want.Size:
					t.Errorf("%s has %d bytes, want %d", name, got.Size, want.Size)
				}
			}
			if compared < 3000 {
				t.Errorf("found only %d of MPICH's symbols", compared)
			}
		})
	}
}

func TestExportsWhatTheHeadersDeclare(t *testing.T) {
	mpi := gompi(t)
	ours := exports(t, mpi)
	for key := range headerFacts(t, mpi) {
		category, name, _ := strings.Cut(key, " ")
		switch category {
		case "external":
			name = strings.ToLower(name) + "_"
		case "function", "variable":
		default:
			continue
		}
		if _, ok := ours[name]; !ok {
			t.Errorf("%s is declared but not exported", name)
		}
	}
}

func TestEveryFunctionCanBeProfiled(t *testing.T) {
	ours := exports(t, gompi(t))
	for name, symbol := range ours {
		var spellings []string
		if cFunction.MatchString(name) {
			spellings = []string{"P" + name}
		} else if strings.HasPrefix(name, "mpi") && strings.HasSuffix(name, "_fts_") { // a routine of the mpi module
			spellings = []string{"p" + name}
		} else if m := moduleSymbol.FindStringSubmatch(name); m != nil {
			spellings = []string{"p" + m[1] + "r" + m[2]}
		} else if m := fortranRoutine.FindStringSubmatch(name); m != nil {
			for _, base := range []string{m[1], "p" + m[1]} {
				spellings = append(spellings, base, base+"_", base+"__", strings.ToUpper(base))
			}
		}
		if len(spellings) > 0 && elf.ST_BIND(symbol.Info) != elf.STB_WEAK {
			t.Errorf("%s is not weak", name)
		}
		for _, spelling := range spellings {
			if _, ok := ours[spelling]; !ok {
				t.Errorf("%s is exported but %s is not", name, spelling)
			}
		}
	}
}

func exports(t *testing.T, mpi install) map[string]elf.Symbol {
	t.Helper()
	defined := map[string]elf.Symbol{}
	for _, library := range mpi.libraries {
		symbols, err := openELF(t, library).DynamicSymbols()
		if err != nil {
			t.Fatal(err)
		}
		for _, symbol := range symbols {
			if symbol.Section != elf.SHN_UNDEF {
				defined[symbol.Name] = symbol
			}
		}
	}
	return defined
}
