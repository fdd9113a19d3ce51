package abi

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	parameterLine = regexp.MustCompile(`(?m)^ +PARAMETER *\((.*)\)`)
	commonLine    = regexp.MustCompile(`(?m)^ +COMMON */\w+/(.*)$`)
	externalLine  = regexp.MustCompile(`(?m)^ +EXTERNAL (.*)$`)
	fortranName   = regexp.MustCompile(`P?MPI\w+`)
)

// fortranFacts returns the parameters, common blocks and external procedures of mpif.h.
func fortranFacts(t *testing.T, mpi install) facts {
	t.Helper()
	found := facts{}
	header := strings.ToUpper(readFile(t, filepath.Join(mpi.include, "mpif.h")))
	var source strings.Builder
	source.WriteString("implicit none\ninclude 'mpif.h'\n")
	for _, name := range namesOn(parameterLine, header) {
		fmt.Fprintf(&source, "print *, 'parameter %s', %[1]s, 'kind', kind(%[1]s)\n", name)
	}
	for _, name := range namesOn(commonLine, header) {
		fmt.Fprintf(&source, "print *, 'sentinel %s', loc(%[1]s), sizeof(%[1]s), 'bytes, rank', rank(%[1]s)\n", name)
	}
	for _, name := range namesOn(externalLine, header) {
		if strings.Contains(name, "_FN") {
			found["external "+name] = "subroutine"
		} else {
			fmt.Fprintf(&source, "print *, 'external %s function with', digits(%[1]s()), 'binary digits'\n", name)
		}
	}
	probe := writeTemp(t, "probe.f90", source.String()+"end\n")
	run(t, "gfortran", "-I", mpi.include, "-ffree-line-length-none", "-no-pie", "-o", probe+".exe", probe)
	symbols, err := openELF(t, probe+".exe").Symbols()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(run(t, probe+".exe")) {
		words := strings.Fields(line)
		if words[0] == "sentinel" {
			words[2] = placeOf(t, words[2], symbols)
		}
		found[words[0]+" "+words[1]] = strings.Join(words[2:], " ")
	}
	return found
}

func namesOn(line *regexp.Regexp, header string) []string {
	var names []string
	for _, m := range line.FindAllStringSubmatch(header, -1) {
		names = append(names, fortranName.FindAllString(m[1], -1)...)
	}
	return names
}

// placeOf turns an address into a common block and an offset.
func placeOf(t *testing.T, address string, symbols []elf.Symbol) string {
	t.Helper()
	at, err := strconv.ParseUint(address, 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range symbols {
		if block.Value <= at && at < block.Value+block.Size {
			return fmt.Sprintf("at %d of %d in %s,", at-block.Value, block.Size, block.Name)
		}
	}
	t.Fatalf("no symbol holds address %#x", at)
	return ""
}
