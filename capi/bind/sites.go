package bind

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gompi/impl/callstack"
)

// sitesTimeout is generous, since a rank that asks for sites is not dying.
const sitesTimeout = 10 * time.Second

// resolverPath is that of the command gompi in this library's installation.
func resolverPath() string {
	library, err := ownFile()
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(filepath.Dir(library)), "bin", "gompi")
}

// sites is impl.Config.Sites.
func sites(stacks ...[]callstack.Frame) []string {
	if len(stacks) == 0 {
		return nil
	}
	var request strings.Builder
	for _, frames := range stacks {
		request.WriteString(callstack.Encode(frames) + "\n")
	}
	if host.Resolve != nil {
		const roomEach = 4 << 10
		reply := host.Resolve(resolverPath(), "--sites", request.String(), len(stacks)*roomEach, sitesTimeout)
		if lines := strings.Split(reply, "\n"); len(lines) == len(stacks)+1 {
			return lines[:len(stacks)]
		}
	}
	bare := make([]string, len(stacks))
	for i, frames := range stacks {
		bare[i] = "an unknown place"
		if at := slices.IndexFunc(frames, func(f callstack.Frame) bool { return !callstack.IsOurs(filepath.Base(f.Module)) }); at >= 0 {
			bare[i] = frames[at].String()
		}
	}
	return bare
}
