package main

import (
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

const coverageIntroduction = `# Functions

gompi exports every function of MPI 5.0, the functions removed after MPI-1 and MPICH's extensions, each with its
~PMPI_~ twin. A function marked † also has a large-count form, whose name ends in ~_c~.

A missing function raises ~MPI_ERR_UNSUPPORTED_OPERATION~ with its name in the message. The error goes to the handler
of its communicator argument, or else to that of ~MPI_COMM_SELF~, so by default it ends the job.
`

func emitCoverage() files {
	var b strings.Builder
	b.WriteString("<!-- " + generatedNotice + " -->\n" + strings.ReplaceAll(coverageIntroduction, "~", "`"))
	for _, section := range []struct {
		title                string
		supported, extension bool
		own                  bool
	}{
		{"Supported", true, false, false},
		{"Missing", false, false, false},
		{"gompi's extensions", true, true, true},
		{"MPICH's extensions, supported", true, true, false},
		{"MPICH's extensions, missing", false, true, false},
	} {
		functions := slices.DeleteFunc(spec.Functions(), func(f *spec.Function) bool {
			return f.Supported != section.supported || f.Extension != section.extension || (f.Chapter == "checkpoints") != section.own
		})
		fmt.Fprintf(&b, "\n## %s (%d)\n\n", section.title, len(functions))
		if len(functions) == 0 {
			b.WriteString("None.\n")
			continue
		}
		b.WriteString("| chapter | functions |\n|---|---|\n")
		writeChapters(&b, functions)
	}
	return files{"docs/functions.md": b.String()}
}

func writeChapters(b *strings.Builder, functions []*spec.Function) {
	var chapters []string
	names := map[string][]string{}
	for _, f := range functions {
		name := "`" + f.Name + "`"
		if f.HasLarge {
			name += "†"
		}
		if names[f.Chapter] == nil {
			chapters = append(chapters, f.Chapter)
		}
		names[f.Chapter] = append(names[f.Chapter], name)
	}
	slices.Sort(chapters)
	for _, chapter := range chapters {
		fmt.Fprintf(b, "| %s | %s |\n", strings.ReplaceAll(chapter, "-", " "), strings.Join(names[chapter], ", "))
	}
}
