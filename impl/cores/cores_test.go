package cores

import (
	"fmt"
	"runtime"
	"testing"
)

func TestAllowedAgreesWithTheRuntime(t *testing.T) {
	if got := Allowed(); len(got) != runtime.NumCPU() || Usable() > len(got) {
		t.Errorf("allowed %v, usable %d, of %d", got, Usable(), runtime.NumCPU())
	}
}

func TestQuota(t *testing.T) {
	const groups, mounts = "/proc/self/cgroup", "/proc/self/mountinfo"
	const v2 = "1 0 0:1 / /cg rw - cgroup2 cgroup2 rw\n"
	for _, c := range []struct {
		name  string
		files map[string]string
		want  float64
	}{
		{"no cgroups", nil, 0},
		{"no limit", map[string]string{groups: "0::/\n", mounts: v2, "/cg/cpu.max": "max 100000\n"}, 0},
		{"tighter parent", map[string]string{groups: "0::/a/b\n", mounts: v2,
			"/cg/a/b/cpu.max": "400000 100000\n", "/cg/a/cpu.max": "150000 100000\n"}, 1.5},
		{"v1 in a container", map[string]string{groups: "3:cpuset:/x\n2:cpu,cpuacct:/box/1\n0::/\n",
			mounts:                 v2 + "2 0 0:2 /box/1 /v1 rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n",
			"/v1/cpu.cfs_quota_us": "50000\n", "/v1/cpu.cfs_period_us": "100000\n"}, 0.5},
	} {
		if got, limited := quota(func(path string) string { return c.files[path] }); got != c.want || limited != (c.want > 0) {
			t.Errorf("%s: got %v, %v", c.name, got, limited)
		}
	}
}

func TestGroup(t *testing.T) {
	files := map[string]string{
		"/sys/devices/system/node/online":                           "0-1\n",
		"/sys/devices/system/node/node0/cpulist":                    "0,2\n",
		"/sys/devices/system/node/node1/cpulist":                    "1,3\n",
		"/sys/devices/system/cpu/cpu0/cache/index0/level":           "1\n",
		"/sys/devices/system/cpu/cpu0/cache/index1/level":           "2\n",
		"/sys/devices/system/cpu/cpu0/cache/index1/shared_cpu_list": "0-1\n",
	}
	host := Topology(func(path string) string { return files[path] })
	for level, want := range map[Level]string{NUMA: "[[0 2] [1]]", L2Cache: "[[0 1] [2]]", Core: "[[0] [1] [2]]", Socket: "[[0 1 2]]"} {
		if got := fmt.Sprint(host.Group([]int{0, 1, 2}, level)); got != want {
			t.Errorf("level %d: got %s, want %s", level, got, want)
		}
	}
}
