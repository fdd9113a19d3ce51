package launch

import (
	"fmt"
	"testing"

	"gompi/impl/cores"
)

// twoSockets has cores 0, 2 on one socket and 1, 3 on the other. CPU n+4 is the sibling of n.
func twoSockets(path string) string {
	var cpu int
	var file string
	_, _ = fmt.Sscanf(path, "/sys/devices/system/cpu/cpu%d/topology/%s", &cpu, &file)
	return map[string]string{
		"thread_siblings_list": fmt.Sprintf("%d,%d\n", cpu%4, cpu%4+4),
		"core_siblings_list":   []string{"0,2,4,6\n", "1,3,5,7\n"}[cpu%2],
	}[file]
}

func TestBind(t *testing.T) {
	all := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, c := range []struct {
		Placement
		allowed        []int
		ranks, threads int
		want           string
	}{
		{Placement{}, all, 2, 1, "[[0 4 2 6] [1 5 3 7]]"},
		{Placement{}, all, 3, 2, "[[0 4] [2 6] [1 5]]"},
		{Placement{}, all, 3, 3, "[]"},
		{Placement{}, all, 5, 1, "[[0] [4] [2] [6] [1]]"},
		{Placement{}, all, 9, 1, "[]"},
		{Placement{}, []int{1, 3, 5}, 2, 1, "[[1 5] [3]]"},
		{Placement{MapBy: cores.Socket}, all, 4, 1, "[[0 4] [1 5] [2 6] [3 7]]"},
		{Placement{MapBy: cores.Socket}, all, 1, 8, "[[0 1 2 3 4 5 6 7]]"},
		{Placement{Binding: BindObjects, Level: cores.Socket}, all, 3, 1, "[[0 2 4 6] [1 3 5 7] [0 2 4 6]]"},
		{Placement{Binding: BindObjects, Level: cores.Core, Width: 2}, all, 2, 1, "[[0 4 2 6] [1 5 3 7]]"},
		{Placement{Binding: BindObjects, Level: cores.Core, MapBy: cores.Socket, MapBlock: 2}, all, 3, 1, "[[0 4] [2 6] [1 5]]"},
		{Placement{Binding: BindLists, Lists: [][]int{{7}, {0, 1}}}, all, 3, 1, "[[7] [0 1] [7]]"},
	} {
		got, err := c.bind(twoSockets, c.allowed, c.ranks, c.threads)
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
