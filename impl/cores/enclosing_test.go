package cores

import "testing"

func TestEnclosing(t *testing.T) {
	siblings := map[string]string{
		"/sys/devices/system/cpu/cpu1/topology/thread_siblings_list": "1,3",
		"/sys/devices/system/cpu/cpu3/topology/thread_siblings_list": "1,3",
	}
	host := Topology(func(path string) string { return siblings[path] })
	for _, c := range []struct {
		cpus  []int
		level Level
		id    int // -1 for none
	}{
		{[]int{3}, Core, 1},
		{[]int{1, 3}, Core, 1},
		{[]int{1, 2}, Core, -1},
		{[]int{3}, Thread, 3},
		{[]int{1, 3}, Thread, -1},
		{[]int{1, 2}, Socket, 0},
		{[]int{1, 2}, Machine, 0},
	} {
		if id, found := host.Enclosing(c.cpus, c.level); found != (c.id >= 0) || found && id != c.id {
			t.Errorf("CPUs %v at level %d: got %d, %t, want %d", c.cpus, c.level, id, found, c.id)
		}
	}
}
