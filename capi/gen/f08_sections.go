package main

import (
	"cmp"
	"fmt"
	"strings"

	"gompi/capi/spec"
)

// sectionUse says what a call does with a buffer, in case that is a section with gaps.
type sectionUse struct {
	count, datatype string   // C expressions
	retyped         bool     // the call may get another count and datatype
	fields          []string // of a struct gompi_section_use
}

func (u *sectionUse) set(field, value string) { u.fields = append(u.fields, "."+field+" = "+value) }

// sectionUse reports false for a buffer of which only the address counts.
func (r f08Procedure) sectionUse(p spec.Param) (u sectionUse, ok bool) {
	if !r.Supported || p.Name == "location" || strings.HasSuffix(r.Name, "_end") || r.Name == "MPI_Free_mem" || r.Name == "MPI_Win_detach" {
		return u, false
	}
	method := "GOMPI_BY_COPY"
	switch {
	case r.Collective:
		r.describeBlocks(p, &u)
	case p.Count != "":
		u.count, u.datatype, u.retyped = "*"+p.Count, "*"+p.Datatype, true
		method = r.retypingMethod(p)
	case r.has("target_rank"): // one value
		u.count, u.datatype, method = "1", "*datatype", "GOMPI_AS_IT_LIES"
	case p.Async && r.has("bytes"):
		u.count, u.datatype, method = "*bytes", "MPI_BYTE", "GOMPI_AS_IT_LIES"
	case p.Async: // memory that MPI keeps
		u.count, u.datatype, method = "*size", "MPI_BYTE", "GOMPI_AS_IT_LIES"
	default:
		size := map[string]string{"inbuf": "insize", "outbuf": "outsize", "value": "value_size"}[p.Name]
		if !r.has(size) {
			panic(fmt.Sprintf("%s: capi/gen/f08_sections.go does not know how much of %s it uses", r.Name, p.Name))
		}
		u.count, u.datatype = "*"+size, "MPI_BYTE"
	}
	u.set("method", method)
	if p.Dir != spec.In {
		u.set("written", "1")
	}
	for _, field := range [][2]string{{"comm", "comm"}, {"win", "win"}, {"file", "fh"}, {"partitions", "partitions"}, {"root", "root"}} {
		if q, ok := r.param(field[1]); ok && q.Dir == spec.In {
			u.set(field[0], "*"+q.Name)
		}
	}
	return u, true
}

// retypingMethod depends on whether the call looks at the values or only moves their bytes.
func (r f08Procedure) retypingMethod(p spec.Param) string {
	switch converts := r.has("fh") || r.has("datarep"); {
	case r.has("partitions"):
		return "GOMPI_BY_PARTITION"
	case r.has("op"), converts && p.Async:
		return "GOMPI_BY_TYPE"
	case converts:
		return "GOMPI_BY_TYPE_OR_COPY"
	}
	return "GOMPI_BY_TYPE_OR_BYTES"
}

// describeBlocks serves the collectives, whose parameters have regular names.
func (r f08Procedure) describeBlocks(p spec.Param, u *sectionUse) {
	name, side := strings.ToLower(r.Name), strings.TrimSuffix(p.Name, "buf")
	is := func(part string) bool { return strings.Contains(name, part) }
	first := func(names ...string) string {
		for _, name := range names {
			if r.has(name) {
				return name
			}
		}
		return ""
	}
	count := first(side+"count", side+"counts", "count", "recvcount", "recvcounts")
	if u.count = "*" + count; strings.HasSuffix(count, "s") {
		u.count = "0"
		u.set("counts", count)
		u.set("count_width", "sizeof *"+count)
		if displs := first(side[:1]+"displs", "displs"); displs != "" {
			u.set("displs", displs)
			u.set("displ_width", "sizeof *"+displs)
		}
	}
	if u.datatype = "*" + first(side+"type", "datatype"); r.has(side + "types") {
		u.datatype = "MPI_DATATYPE_NULL"
		u.set("datatypes", side+"types")
	}

	var blocks string
	switch sends := side == "send"; {
	case is("reduce_scatter") && sends:
		blocks = "GOMPI_ALL_SHARES"
	case is("reduce_scatter"):
		blocks = "GOMPI_OWN_SHARE"
		u.set("in_place", "c_sendbuf.address == MPI_IN_PLACE")
	case is("neighbor") && !sends:
		blocks = "GOMPI_BLOCK_PER_SOURCE"
	case is("neighbor_alltoall"):
		blocks = "GOMPI_BLOCK_PER_DESTINATION"
	case is("alltoall"), is("gather") && !sends, is("scatter") && sends:
		blocks = "GOMPI_BLOCK_PER_PEER"
	}
	u.set("blocks", cmp.Or(blocks, "GOMPI_ONE_BLOCK"))
	switch {
	case p.RootOnly:
		u.set("role", "GOMPI_ONLY_ROOT")
	case is("bcast"):
		u.set("role", "GOMPI_ROOT_OR_LEAVES")
	case r.has("root"):
		u.set("role", "GOMPI_ONLY_LEAVES")
	}
}
