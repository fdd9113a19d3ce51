package cores

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

func quota(read func(path string) string) (cores float64, limited bool) {
	group, v2 := cpuGroup(read("/proc/self/cgroup"))
	if group == "" {
		return 0, false
	}
	mountPoint, below := findMount(read("/proc/self/mountinfo"), group, v2)
	if mountPoint == "" {
		return 0, false
	}
	for ; ; below = path.Dir(below) {
		folder := path.Join(mountPoint, below)
		var limit string
		if v2 {
			limit = read(folder + "/cpu.max")
		} else {
			limit = read(folder+"/cpu.cfs_quota_us") + " " + read(folder+"/cpu.cfs_period_us")
		}
		if share, ok := ratio(limit); ok && (!limited || share < cores) {
			cores, limited = share, true
		}
		if below == "/" {
			return cores, limited
		}
	}
}

// cpuGroup finds the group that meters CPU time. On a host with both versions
// the controller is in v1 if v1 lists it.
func cpuGroup(memberships string) (group string, v2 bool) {
	for line := range strings.SplitSeq(memberships, "\n") {
		parts := strings.SplitN(line, ":", 3)
		switch {
		case len(parts) < 3:
		case listsCPU(parts[1]):
			return parts[2], false
		case parts[1] == "":
			group, v2 = parts[2], true
		}
	}
	return group, v2
}

func listsCPU(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }

// findMount returns where the group's hierarchy is mounted, and the group's
// path from there. A container often mounts only its own part.
func findMount(mounts, group string, v2 bool) (mountPoint, below string) {
	for line := range strings.SplitSeq(mounts, "\n") {
		before, after, _ := strings.Cut(line, " - ")
		if !strings.HasPrefix(after, "cgroup") {
			continue
		}
		place, kind := strings.Fields(before), strings.Fields(after)
		if len(place) < 5 || len(kind) < 3 || v2 != (kind[0] == "cgroup2") || !v2 && !listsCPU(kind[2]) {
			continue
		}
		if rest, ok := strings.CutPrefix(group+"/", strings.TrimSuffix(place[3], "/")+"/"); ok {
			return strings.ReplaceAll(place[4], `\040`, " "), path.Clean("/" + rest)
		}
	}
	return "", ""
}

// ratio reads "QUOTA PERIOD". A quota of "max" or -1 is no limit.
func ratio(limit string) (float64, bool) {
	words := strings.Fields(limit)
	if len(words) != 2 {
		return 0, false
	}
	granted, _ := strconv.ParseFloat(words[0], 64)
	period, _ := strconv.ParseFloat(words[1], 64)
	return granted / period, granted > 0 && period > 0
}
