// Package imports holds the import graph to the layers of docs/architecture.md.
package imports

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// rows lists every package, lowest first. None may import from a later row.
// A name ending in /... includes the packages below it.
var rows = [][]string{
	0: {"impl/errs", "impl/mem", "impl/param", "impl/cores", "impl/version", "impl/futex", "impl/emulator", "impl/posix"},
	1: {
		"impl/ch3/channel/...", "impl/ch3/ring", "impl/ib/verbs/...", "impl/protocol", "impl/control",
		"impl/datatype", "impl/group", "impl/request", "impl/pmi/...", "impl/gate", "impl/callstack",
	},
	2: {
		"impl/ch3/match", "impl/ch3/shm", "impl/ch3/tcp", "impl/ch3/inproc", "impl/ch3/dl",
		"impl/ib", "impl/ib/ibverbs", "impl/ib/soft", "impl/ib/pin", "impl/op",
	},
	3: {"impl/ch3", "impl/ch3/routes"},
	4: {
		"impl/coll", "impl/tool", "impl/rma", "impl/mpiio", "launch/...", "dropin",
		"impl/protocol/msglog", "impl/protocol/ckpt", "impl/protocol/profile", "impl/protocol/check",
	},
	5: {"impl"},
	6: {"capi/...", "cmd/...", "impl/mpitest", "packaging/..."},
	7: {"tests/...", "bench/..."},
}

var channels = []string{"impl/ch3/shm", "impl/ch3/tcp", "impl/ch3/inproc", "impl/ch3/dl", "impl/ib"}

// heavy packages would add to the load time and memory of every rank.
var heavy = []string{"net", "net/http", "os/exec", "regexp", "crypto/rand", "crypto/tls", "crypto/x509", "encoding/json", "testing/..."}

const module = "gompi/"

// graph gives the imports of each package, which is named by its folder.
type graph map[string][]string

// readGraph reads the files of every platform and build tag, but not tests.
func readGraph(t *testing.T) graph {
	t.Helper()
	g, tree := graph{}, os.DirFS(rig.Root())
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly|parser.ParseComments)
		if err != nil || strings.Contains(string(source[:file.Package]), "//go:build ignore") {
			return err
		}
		imports := g[path.Dir(name)]
		for _, spec := range file.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, `"`))
		}
		slices.Sort(imports)
		g[path.Dir(name)] = slices.Compact(imports)
		return nil
	})
	if err != nil || len(g["capi"]) == 0 {
		t.Fatalf("read %d packages, and needed capi among them: %v", len(g), err)
	}
	return g
}

func among(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return name == root || tree && strings.HasPrefix(name, root+"/")
	})
}

func rowOf(name string) int {
	if path.Base(name) == "gen" {
		name = "capi/gen" // generators are commands, wherever they live
	}
	return slices.IndexFunc(rows, func(row []string) bool { return among(row, name) })
}

func (g graph) orderFaults() (faults []string) {
	for _, from := range slices.Sorted(maps.Keys(g)) {
		if rowOf(from) < 0 {
			faults = append(faults, from+" is in no row")
			continue
		}
		for _, imported := range g[from] {
			switch to, ours := strings.CutPrefix(imported, module); {
			case ours && rowOf(to) > rowOf(from):
				faults = append(faults, fmt.Sprintf("%s (row %d) imports %s (row %d)", from, rowOf(from), to, rowOf(to)))
			case ours && among(channels, from) && among(channels, to):
				faults = append(faults, fmt.Sprintf("channel %s imports channel %s", from, to))
			}
		}
	}
	return faults
}

// weightFaults lists what the library links but should not.
func (g graph) weightFaults() (faults []string) {
	linked := []string{"capi"}
	for i := 0; i < len(linked); i++ {
		for _, imported := range g[linked[i]] {
			to, ours := strings.CutPrefix(imported, module)
			host, _, _ := strings.Cut(imported, "/")
			foreign := strings.Contains(host, ".") && !strings.HasPrefix(imported, "golang.org/x/sys/")
			switch {
			case ours && !slices.Contains(linked, to):
				linked = append(linked, to)
			case foreign || among(heavy, imported):
				faults = append(faults, fmt.Sprintf("%s links %s into the library", linked[i], imported))
			}
		}
	}
	return faults
}

func TestImportOrder(t *testing.T) {
	for _, fault := range readGraph(t).orderFaults() {
		t.Error(fault)
	}
}

func TestLibraryStaysLight(t *testing.T) {
	for _, fault := range readGraph(t).weightFaults() {
		t.Error(fault)
	}
}

func TestPlantedFaultsAreFound(t *testing.T) {
	planted := graph{
		"capi":         {"gompi/impl/ch3", "golang.org/x/sys/unix"},
		"impl/ch3":     {"gompi/impl/ch3/shm", "gompi/impl/coll", "example.com/queue"},
		"impl/ch3/shm": {"gompi/impl/ch3/inproc", "net"},
		"impl/new":     nil,
	}
	want := []string{
		"impl/ch3 (row 3) imports impl/coll (row 4)",
		"channel impl/ch3/shm imports channel impl/ch3/inproc",
		"impl/new is in no row",
		"impl/ch3 links example.com/queue into the library",
		"impl/ch3/shm links net into the library",
	}
	if got := append(planted.orderFaults(), planted.weightFaults()...); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
