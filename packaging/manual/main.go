// Command manual writes a man page, or the completion for bash, from the tables
// that the commands' own help comes from. Make runs it at the top of the checkout:
//
//	manual NAME WRAPPER...
//
// NAME is a template of this folder, less its .tmpl, and the wrappers are built ones.
package main

import (
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"gompi/impl/param"
	"gompi/impl/version"
)

//go:embed *.tmpl
var templates embed.FS

// facts is what the templates draw on.
type facts struct {
	Version, MPICH           string
	Mpiexec, Gompi, Wrappers []entry
	WrapperNames             []string
	Settings                 []param.Setting
}

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: manual NAME WRAPPER...")
		os.Exit(2)
	}
	if err := write(os.Stdout, os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(w io.Writer, name string, wrappers []string) error {
	settings, _, err := param.Load(nil)
	if err != nil {
		return err
	}
	f := facts{Version: version.Gompi, MPICH: version.MPICH, Settings: settings.All()}
	for _, table := range [][2]string{
		{"flags.go", "jobFlags"}, {"checkpoints.go", "checkpointFlags"}, {"check.go", "checkFlags"}, {"profile.go", "profileFlags"}, {"flags.go", "otherFlags"},
	} {
		entries, err := readTable("cmd/mpiexec/"+table[0], table[1])
		if err != nil {
			return err
		}
		f.Mpiexec = append(f.Mpiexec, entries...)
	}
	if f.Gompi, err = readTable("cmd/gompi/main.go", "commands"); err != nil {
		return err
	}
	if f.Wrappers, err = askWrappers(wrappers); err != nil {
		return err
	}
	for _, wrapper := range wrappers {
		f.WrapperNames = append(f.WrapperNames, filepath.Base(wrapper))
	}
	all, err := template.New("").Funcs(template.FuncMap{"roff": roff, "join": strings.Join}).ParseFS(templates, "*.tmpl")
	if err != nil {
		return err
	}
	return all.ExecuteTemplate(w, name+".tmpl", f)
}

// roff makes one line of text print as it is, also at the start of a line.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`).Replace(text)
}
