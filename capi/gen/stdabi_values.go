package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// tabulatedHandles are the kinds of handle that are an int in MPICH's ABI.
var tabulatedHandles = []string{"comm", "datatype", "errhandler", "group", "info", "message", "op", "request", "session", "win"}

// valueSet is a kind of integer, and the names of the constants that it may hold.
type valueSet struct {
	kind, names string
	flags       bool // its values are sums of the constants
}

var valueSets = []valueSet{
	{"amode", "MODE_(APPEND|CREATE|DELETE_ON_CLOSE|EXCL|RD.*|SEQUENTIAL|UNIQUE_OPEN|WRONLY)", true},
	{"assert", "MODE_NO.*", true},
	{"bind", "T_BIND_.*", false},
	{"cbsafety", "T_CB_.*", false},
	{"class", "(T_)?ERR_.*", false},
	{"combiner", "COMBINER_.*", false},
	{"comparison", "IDENT|CONGRUENT|SIMILAR|UNEQUAL", false},
	{"darg", "DISTRIBUTE_DFLT_DARG", false},
	{"distribution", "DISTRIBUTE_(BLOCK|CYCLIC|NONE)", false},
	{"flavor", "WIN_FLAVOR_.*", false},
	{"keyval", "KEYVAL_INVALID|TAG_UB|HOST|IO|WTIME_IS_GLOBAL|UNIVERSE_SIZE|LASTUSEDCODE|APPNUM|WIN_(BASE|SIZE|DISP_UNIT|CREATE_FLAVOR|MODEL)", false},
	{"locktype", "LOCK_.*", false},
	{"model", "WIN_(SEPARATE|UNIFIED)", false},
	{"order", "ORDER_.*", false},
	{"rank", "ANY_SOURCE|PROC_NULL|ROOT", false},
	{"scope", "T_SCOPE_.*", false},
	{"serial_class", "ERR_.*", false}, // the low bits of a code that has a serial number
	{"sourceorder", "T_SOURCE_.*", false},
	{"splittype", "COMM_TYPE_.*", false},
	{"tag", "ANY_TAG", false},
	{"threadlevel", "THREAD_.*", false},
	{"topology", "CART|GRAPH|DIST_GRAPH", false},
	{"typeclass", "TYPECLASS_.*", false},
	{"var_class", "T_PVAR_CLASS_.*", false},
	{"verbosity", "T_VERBOSITY_.*", false},
	{"whence", "SEEK_.*", false},
}

// valuePair is one value as C expressions, in the standard ABI and in MPICH's.
type valuePair [2]string

// pairs also swaps the numbers that mean something in only one of the ABIs. So an
// invalid value stays invalid, and every value comes back as it went in.
func (s valueSet) pairs(constants []spec.StandardConstant) []valuePair {
	var pairs []valuePair
	var standard, native []int64
	names := regexp.MustCompile("^MPI_(" + s.names + ")$")
	for _, c := range constants {
		if names.MatchString(c.Name) && c.Name != "MPI_ERR_LASTCODE" {
			pairs = append(pairs, valuePair{c.Name, nativeName(c)})
			standard, native = append(standard, c.Value), append(native, c.Native)
		}
	}
	without := func(all, others []int64) []int64 {
		return slices.DeleteFunc(slices.Clone(all), func(v int64) bool { return slices.Contains(others, v) })
	}
	onlyStandard := without(standard, native)
	for i, value := range without(native, standard) {
		pairs = append(pairs, valuePair{fmt.Sprint(value), fmt.Sprint(onlyStandard[i])})
	}
	return pairs
}

// valuesHeader defines native_KIND and standard_KIND, which translate a value into that ABI.
func valuesHeader() string {
	var b strings.Builder
	b.WriteString(cNotice + `/* native_KIND translates a value into MPICH's ABI, and standard_KIND back. */
#ifndef GOMPI_STDABI_VALUES_H
#define GOMPI_STDABI_VALUES_H

#include "native.h"

/* A handle below this is predefined. Any other is the engine's own integer. */
#define PREDEFINED_HANDLES 1024

/* The bits in which the two values of a predefined handle differ. */
extern const int handle_differences[PREDEFINED_HANDLES] __attribute__((visibility("hidden")));

static inline int native_handle(const void *handle)
{
    uintptr_t value = (uintptr_t)handle;
    return value < PREDEFINED_HANDLES ? (int)value ^ handle_differences[value] : (int)value;
}
`)
	constants := spec.StandardConstants()
	for _, kind := range tabulatedHandles {
		ctype := "MPI_" + strings.ToUpper(kind[:1]) + kind[1:]
		var pairs []valuePair
		taken := map[int64]bool{}
		for _, c := range constants {
			if c.CType == ctype && !taken[c.Value] {
				taken[c.Value] = true
				pairs = append(pairs, valuePair{c.Name, nativeName(c)})
			}
		}
		fmt.Fprintf(&b, "\nstatic inline int native_%s(%s value) { return native_handle(value); }\n", kind, ctype)
		writeSwitch(&b, ctype, "standard_"+kind, pairs, 1, "("+ctype+")(intptr_t)value")
	}
	for _, set := range valueSets {
		pairs := set.pairs(constants)
		for from, name := range []string{"native_" + set.kind, "standard_" + set.kind} {
			if set.flags {
				writeFlags(&b, name, pairs, from)
			} else {
				writeSwitch(&b, "int", name, pairs, from, "value")
			}
		}
	}
	return b.String() + "\n#endif\n"
}

func writeSwitch(b *strings.Builder, result, name string, pairs []valuePair, from int, otherwise string) {
	fmt.Fprintf(b, "\nstatic inline %s %s(int value)\n{\n    switch (value) {\n", result, name)
	for _, pair := range pairs {
		fmt.Fprintf(b, "    case %s: return %s;\n", pair[from], pair[1-from])
	}
	fmt.Fprintf(b, "    default: return %s;\n    }\n}\n", otherwise)
}

func writeFlags(b *strings.Builder, name string, pairs []valuePair, from int) {
	fmt.Fprintf(b, "\nstatic inline int %s(int value)\n{\n    int known = 0, result = 0;\n", name)
	for _, pair := range pairs {
		fmt.Fprintf(b, "    known |= %s, result |= value & %[1]s ? %s : 0;\n", pair[from], pair[1-from])
	}
	b.WriteString("    return result | (value & ~known);\n}\n")
}
