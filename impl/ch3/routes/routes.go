// Package routes decides which channels a process opens.
package routes

import (
	"cmp"
	"strings"

	"gompi/impl/ch3"
	"gompi/impl/ch3/dl"
	"gompi/impl/ch3/shm"
	"gompi/impl/ch3/tcp"
	"gompi/impl/errs"
	"gompi/impl/ib"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

const automatic = "auto"

// Choose returns the channels, not yet open, that the settings and the job call for.
func Choose(settings *param.Settings, job pmi.Job, getenv func(string) string) ([]ch3.Route, error) {
	shared := ch3.Route{Name: "shm", Channel: shm.New(settings), Local: true}
	sockets := ch3.Route{Name: "tcp", Channel: tcp.New(settings)}
	hosts := job.Hosts.Count()
	switch name := channelName(settings, getenv); name {
	case automatic:
		if hosts == 1 {
			return []ch3.Route{shared}, nil
		}
		all := []ch3.Route{shared, {Name: "ib", Channel: ib.New(settings, true), Optional: true}, sockets}
		if job.LocalSize == 1 {
			return all[1:], nil
		}
		return all, nil
	case "ib":
		return []ch3.Route{{Name: name, Channel: ib.New(settings, false)}}, nil
	case shared.Name:
		if hosts > 1 {
			return nil, errs.New(errs.Other,
				"GOMPI_CHANNEL=shm reaches only one host, and the job spans %d: unset it, or set it to tcp", hosts)
		}
		return []ch3.Route{shared}, nil
	case sockets.Name:
		return []ch3.Route{sockets}, nil
	default:
		loaded, err := dl.Load(name, settings)
		if err != nil {
			return nil, errs.New(errs.Other, "%v", err)
		}
		return []ch3.Route{{Name: name, Channel: loaded}}, nil
	}
}

// channelName lets MPICH's variable speak unless ours is set.
func channelName(settings *param.Settings, getenv func(string) string) string {
	name := settings.Channel
	if name == automatic && strings.TrimSpace(getenv("GOMPI_CHANNEL")) == "" {
		name = cmp.Or(strings.TrimSpace(getenv("MPICH_CH3CHANNEL")), automatic)
	}
	switch name {
	case "sock":
		return "tcp"
	case "nemesis":
		return automatic
	}
	return name
}
