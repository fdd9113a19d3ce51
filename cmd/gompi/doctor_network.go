package main

import (
	"slices"
	"strings"

	"gompi/impl/gate"
)

// isHostOnly recognises the bridges of containers and virtual machines, which often have one address on all hosts.
func isHostOnly(i gate.Interface) bool {
	return slices.ContainsFunc([]string{"docker", "br-", "virbr", "podman", "cni", "lxcbr", "lxdbr", "vboxnet", "vmnet", "veth"},
		func(prefix string) bool { return strings.HasPrefix(i.Name, prefix) })
}

func listInterfaces(all []gate.Interface) string {
	var names []string
	for _, i := range all {
		names = append(names, i.Name+" ("+i.String()+")")
	}
	return strings.Join(names, ", ")
}

func (p *patient) interfaces() finding {
	all, err := p.offered(p.settings.Interfaces)
	outward := slices.DeleteFunc(slices.Clone(all), isHostOnly)
	bridges := slices.DeleteFunc(slices.Clone(all), func(i gate.Interface) bool { return !isHostOnly(i) })
	switch {
	case err != nil && p.settings.Interfaces != "":
		return trouble.say("%v", err)
	case err != nil:
		return caution.say("%v, so jobs cannot span hosts; let the sandbox allow netlink sockets", err)
	case p.settings.Interfaces != "":
		return fine.say("%s, from GOMPI_IFACE", listInterfaces(all))
	case len(outward) == 0:
		return caution.say("none that leads to other hosts is up, so jobs cannot span hosts; bring one up with an address")
	case len(bridges) > 0:
		return caution.say("other hosts are also offered %s, which may not lead here; if connecting is slow, set GOMPI_IFACE=%s",
			listInterfaces(bridges), outward[0].Name)
	}
	return fine.say("%s", listInterfaces(all))
}

// ownName asks no name server, since the doctor sends nothing off this host.
func (p *patient) ownName() finding {
	const harm = "gompi's ranks connect by address, but ssh and other launchers may fail"
	own, _ := p.offered("") // the check of the interfaces says why there are none
	address, listed := p.hostTable()[strings.ToLower(p.hostName)]
	remedy := "give it this host's address in /etc/hosts"
	if i := slices.IndexFunc(own, func(i gate.Interface) bool { return !isHostOnly(i) }); i >= 0 {
		remedy = "give it " + own[i].Addr().String() + " in /etc/hosts"
	}
	holder := slices.IndexFunc(own, func(i gate.Interface) bool { return i.Addr() == address })
	switch {
	case !listed && p.resolvesOnlyByFile():
		return caution.say("%s is not in /etc/hosts, and nothing else resolves names here: %s; %s", p.hostName, harm, remedy)
	case !listed:
		return fine.say("%s is not in /etc/hosts; no name server was asked", p.hostName)
	case address.IsLoopback() && len(own) > 0:
		return caution.say("%s is %v, which no other host reaches: %s; %s", p.hostName, address, harm, remedy)
	case !address.IsLoopback() && holder < 0:
		return caution.say("%s is %v, which no interface here has: %s; %s", p.hostName, address, harm, remedy)
	case holder >= 0 && isHostOnly(own[holder]):
		return caution.say("%s is %v, on the bridge %s: %s; %s", p.hostName, address, own[holder].Name, harm, remedy)
	}
	return fine.say("%s is %v", p.hostName, address)
}

func (p *patient) resolvesOnlyByFile() bool {
	for line := range strings.Lines(p.read("/etc/nsswitch.conf")) {
		line, _, _ = strings.Cut(line, "#")
		if slices.Equal(strings.Fields(line), []string{"hosts:", "files"}) {
			return true
		}
	}
	return false
}

// verbs opens the port that a job would use. Transfers are left to `gompi ib`.
func (p *patient) verbs() finding {
	forced := p.settings.Channel == "ib"
	if !forced && p.adapters == 0 {
		return fine.say("no InfiniBand or RoCE device, so hosts talk over TCP")
	}
	switch err := findAdapter(p.settings); {
	case err == nil:
		return fine.say("a port is active; `gompi ib` shows and tests it")
	case forced:
		return trouble.say("GOMPI_CHANNEL=ib cannot work: %v; `gompi ib` shows more", err)
	default:
		return caution.say("hosts will talk over TCP: %v; `gompi ib` shows more", err)
	}
}
