package main

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
)

// collectionCounter returns how far from PMPI_Init the Go runtime in libgompi.so
// keeps its count of garbage collections. That runtime ignores GODEBUG=gctrace.
func collectionCounter(prefix string) (distance int64, err error) {
	file, err := elf.Open(filepath.Join(prefix, "lib", "libgompi.so"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	symbols, err := file.Symbols()
	if err != nil {
		return 0, err
	}
	addresses := map[string]int64{}
	for _, s := range symbols {
		addresses[s.Name] = int64(s.Value)
	}
	stats, origin := addresses["runtime.memstats"], addresses["PMPI_Init"]
	if stats == 0 || origin == 0 {
		return 0, errors.New("libgompi.so lacks the symbol runtime.memstats or PMPI_Init")
	}
	data, err := file.DWARF()
	if err != nil {
		return 0, err
	}
	offset, err := fieldOffset(data, "runtime.mstats", "numgc")
	if err != nil {
		return 0, err
	}
	return stats + offset - origin, nil
}

func fieldOffset(data *dwarf.Data, structure, field string) (int64, error) {
	reader := data.Reader()
	entry, err := reader.Next()
	for ; entry != nil; entry, err = reader.Next() {
		if entry.Tag != dwarf.TagStructType || entry.Val(dwarf.AttrName) != structure {
			continue
		}
		found, err := data.Type(entry.Offset)
		if err != nil {
			return 0, err
		}
		for _, f := range found.(*dwarf.StructType).Field {
			if f.Name == field {
				return f.ByteOffset, nil
			}
		}
	}
	return 0, errors.Join(fmt.Errorf("the debugging information lacks %s.%s", structure, field), err)
}
