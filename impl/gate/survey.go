package gate

import (
	"net/netip"
	"os"
	"strings"
)

// Interface is one address of a network interface.
type Interface struct {
	Name string
	netip.Prefix
}

// Offered returns the addresses that a listener would advertise to other hosts,
// given Options.Interfaces. It only asks the kernel.
func Offered(list string) (offered []Interface, err error) {
	chosen, err := localAddresses()
	if err == nil && list != "" {
		chosen, err = named(chosen, list)
	} else {
		chosen = outward(chosen)
	}
	for _, l := range chosen {
		offered = append(offered, Interface{l.device, l.Prefix})
	}
	return offered, err
}

// HostTable gives each name in /etc/hosts, in lower case, its first address.
func HostTable() map[string]netip.Addr {
	table := map[string]netip.Addr{}
	text, _ := os.ReadFile("/etc/hosts") // unreadable is the same as empty
	for line := range strings.Lines(strings.ToLower(string(text))) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		for i := 1; i < len(words); i++ {
			if !table[words[i]].IsValid() {
				table[words[i]], _ = netip.ParseAddr(words[0]) // not valid if it is none
			}
		}
	}
	return table
}
