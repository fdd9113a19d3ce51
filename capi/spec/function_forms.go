package spec

import (
	"fmt"
	"slices"
	"strings"
)

// otherForms returns the nonblocking and the persistent form of a blocking
// collective. Their bodies hand its last statement to the communicator.
func (f *Function) otherForms(kinds map[string]*Kind) ([]*Function, error) {
	var call string
	if len(f.Go) > 0 {
		call = f.Go[len(f.Go)-1]
	}
	call, ok := strings.CutPrefix(call, "err = ")
	if !ok {
		return nil, fmt.Errorf("%s is marked forms, so its body must end with err = CALL", f.Name)
	}
	form := func(name, method string, added ...Param) *Function {
		g := *f
		g.Name, g.ReportedAs, g.Fast, g.HasForms = name, name, "", false
		g.Params = slices.Concat(f.Params, added)
		for i, p := range f.Params {
			g.Params[i].Async = p.Array || p.Kind.Pointer
		}
		g.Go = []string{fmt.Sprintf("request, err = comm.%s(func() error { return %s })", method, call)}
		return &g
	}
	request := Param{Name: "request", Dir: Out, Kind: kinds["request"]}
	info := Param{Name: "info", Dir: In, Kind: kinds["info"], Nullable: true}
	return []*Function{
		form("MPI_I"+strings.ToLower(strings.TrimPrefix(f.Name, "MPI_")), "Nonblocking", request),
		form(f.Name+"_init", "Persistent", info, request),
	}, nil
}
