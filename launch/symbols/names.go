package symbols

import "strings"

// mpiName returns the MPI function that a symbol of any binding stands for, or "".
func mpiName(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, ".") // the compiler's pieces, such as .cold
	prefix, name, _ := strings.Cut(strings.TrimRight(strings.ToLower(symbol), "_"), "_")
	switch strings.TrimPrefix(prefix, "p") {
	case "mpi", "mpir":
		prefix = "MPI_"
	case "mpix", "mpixr":
		prefix = "MPIX_"
	default:
		return ""
	}
	name, large := strings.CutSuffix(strings.TrimSuffix(name, "_cfi"), "_large")
	for _, binding := range []string{"_f08ts", "_f08", "_fts", "_cptr"} {
		name = strings.TrimSuffix(name, binding)
	}
	if name == "" {
		return ""
	}
	if large {
		name += "_c"
	}
	return prefix + strings.ToUpper(name[:1]) + name[1:]
}

// fortranMain is gfortran's symbol for a main program, whatever its name.
const fortranMain = "MAIN__"

// sourceName undoes what gcc, gfortran and Go add to a function's name in the table of symbols.
func sourceName(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@")
	for _, piece := range []string{".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".abi0"} {
		symbol, _, _ = strings.Cut(symbol, piece)
	}
	if module, procedure, ok := strings.Cut(symbol, "_MOD_"); ok && strings.HasPrefix(module, "__") {
		return module[2:] + "::" + procedure
	}
	if symbol == fortranMain {
		return "the main program"
	}
	return symbol
}
