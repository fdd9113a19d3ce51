package routes

import (
	"strings"
	"testing"

	"gompi/impl/param"
	"gompi/impl/pmi"
)

func TestChoice(t *testing.T) {
	together, mixed, apart := []int{0, 0}, []int{0, 0, 1}, []int{0, 1}
	for _, c := range []struct {
		env   string
		hosts []int
		want  string
	}{
		{"", together, "shm"},
		{"", mixed, "shm ib tcp"},
		{"", apart, "ib tcp"},
		{"GOMPI_CHANNEL=ib", mixed, "ib"},
		{"GOMPI_CHANNEL=tcp", mixed, "tcp"},
		{"MPICH_CH3CHANNEL=sock", together, "tcp"},
		{"MPICH_CH3CHANNEL=nemesis", mixed, "shm ib tcp"},
		{"MPICH_CH3CHANNEL=sock GOMPI_CHANNEL=auto", together, "shm"},
		{"GOMPI_CHANNEL=shm", mixed, "GOMPI_CHANNEL=shm reaches only one host, and the job spans 2: unset it, or set it to tcp"},
	} {
		environ := strings.Fields(c.env)
		settings, _, _ := param.Load(environ)
		chosen, err := Choose(settings, pmi.InProcessOn(c.hosts)[0].Job(), func(name string) string {
			_, rest, _ := strings.Cut(c.env, name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		var got []string
		for _, r := range chosen {
			got = append(got, r.Name)
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q on hosts %v gave %q, want %q", c.env, c.hosts, got, c.want)
		}
	}
}
