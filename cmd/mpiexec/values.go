package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gompi/impl/cores"
	"gompi/impl/param"
	"gompi/launch"
)

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > launch.MaxRanks {
		return 0, fmt.Errorf("it must be a whole number from 1 to %d", launch.MaxRanks)
	}
	return n, nil
}

// parseTimeout takes seconds, or a duration with units. As in Hydra, 0 and -1 are no limit.
func parseTimeout(text string) (time.Duration, error) {
	if text == "-1" {
		return 0, nil
	}
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return 0, errors.New("it must be a number of seconds, a duration such as 1h30m, or 0 for no limit")
	}
	return limit, nil
}

// assign takes NAME VALUE, or NAME=VALUE.
func (v *variables) assign(words []string) error {
	entry := strings.Join(words, "=")
	if strings.HasPrefix(entry, "=") {
		return errors.New("the variable's name is missing")
	}
	v.set = append(v.set, entry)
	return nil
}

// inherit passes on all of mpiexec's environment, or only the names in the lists.
func (v *variables) inherit(all bool, lists []string) error {
	v.decided, v.filtered = true, !all
	for _, list := range lists {
		for name := range strings.SplitSeq(list, ",") {
			v.keep = append(v.keep, strings.TrimSpace(name))
		}
	}
	return nil
}

func (r *request) export(word string) error {
	if strings.Contains(word, "=") {
		return r.global.assign([]string{word})
	}
	r.exports = append(r.exports, word)
	return nil
}

func (r *request) setUniverse(text string) (err error) {
	r.UniverseSize, r.systemUniverse = 0, strings.EqualFold(text, "system")
	if r.systemUniverse || strings.EqualFold(text, "infinite") {
		return nil
	}
	if r.UniverseSize, err = parseCount(text); err != nil {
		return fmt.Errorf("%w, SYSTEM or INFINITE", err)
	}
	return nil
}

// parseLevel knows both peers' names for the parts of a machine. The others are
// what else the flag accepts, for the suggestion.
func parseLevel(name string, others ...string) (cores.Level, error) {
	levels := map[string]cores.Level{
		"hwthread": cores.Thread, "core": cores.Core,
		"l1cache": cores.L1Cache, "l2cache": cores.L2Cache, "l3cache": cores.L3Cache,
		"numa": cores.NUMA, "socket": cores.Socket, "package": cores.Socket,
		"board": cores.Machine, "machine": cores.Machine, "node": cores.Machine,
	}
	level, ok := levels[name]
	if !ok {
		names := append(slices.Sorted(maps.Keys(levels)), others...)
		return 0, fmt.Errorf("did you mean %s? The choices are %s", param.Nearest(name, names), strings.Join(names, ", "))
	}
	return level, nil
}

func (r *request) bindTo(text string) (err error) {
	p := &r.Placement
	name, rest, _ := strings.Cut(strings.ToLower(text), ":")
	switch name {
	case "none":
		p.Binding = launch.BindNone
		return nil
	case "user":
		p.Binding, p.Lists = launch.BindLists, nil
		for item := range strings.SplitSeq(rest, ",") {
			cpus, err := cores.ParseList(strings.ReplaceAll(item, "+", ","))
			if err != nil {
				return err
			}
			p.Lists = append(p.Lists, cpus)
		}
		return nil
	case "rr":
		name = "hwthread"
	}
	p.Binding = launch.BindObjects
	if p.Level, err = parseLevel(name, "none", "user"); err != nil {
		return err
	}
	for modifier := range strings.FieldsFuncSeq(rest, isModifierBreak) {
		if modifier != "overload-allowed" && modifier != "if-supported" {
			if p.Width, err = parseCount(modifier); err != nil {
				return fmt.Errorf("the count %q: %w", modifier, err)
			}
		}
	}
	return nil
}

func (r *request) mapBy(text string) (err error) {
	p := &r.Placement
	parts := strings.FieldsFunc(strings.ToLower(text), isModifierBreak)
	if len(parts) > 0 && parts[0] == "ppr" {
		if len(parts) < 3 {
			return errors.New("it must have the form ppr:N:OBJECT")
		}
		if r.perObject, err = parseCount(parts[1]); err != nil {
			return fmt.Errorf("the count %q: %w", parts[1], err)
		}
		p.MapBlock, parts = r.perObject, parts[2:]
	}
	if len(parts) > 0 && !strings.HasPrefix(text, ":") {
		r.byNode = parts[0] == "node" && r.perObject == 0
		if parts[0] != "slot" && parts[0] != "none" {
			if p.MapBy, err = parseLevel(parts[0], "slot", "ppr"); err != nil {
				return err
			}
		}
		parts = parts[1:]
	}
	for _, modifier := range parts {
		if slices.Contains([]string{"oversubscribe", "nooversubscribe", "span", "hwtcpus", "corecpus"}, modifier) {
			continue
		}
		// Open MPI's PE=N and Hydra's bare N both set each rank's width.
		if p.Width, err = parseCount(strings.TrimPrefix(modifier, "pe=")); err != nil {
			return fmt.Errorf("%q is none of PE=N, N, OVERSUBSCRIBE and SPAN", modifier)
		}
		if p.Binding == launch.BindShares {
			p.Binding, p.Level = launch.BindObjects, cores.Core
			if p.MapBy == cores.Thread {
				p.Level = cores.Thread
			}
		}
	}
	if r.perObject == 0 && (p.MapBy == cores.Thread || p.MapBy == cores.Core && p.Width > 1) {
		p.MapBy = cores.Machine // the objects are taken in order anyway, and a rank may span several
	}
	return nil
}

func isModifierBreak(c rune) bool { return c == ':' || c == ',' }
