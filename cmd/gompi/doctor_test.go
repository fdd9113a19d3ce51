package main

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
	"gompi/impl/param"
)

// pretence is a host that passes every check until a test changes it.
type pretence struct {
	*patient
	limits  map[int]uint64
	files   map[string]string
	devices []gate.Interface
	address string // of its name
}

func device(name, address string) gate.Interface {
	return gate.Interface{Name: name, Prefix: netip.MustParsePrefix(address)}
}

func install(t *testing.T, files ...string) string {
	t.Helper()
	prefix := t.TempDir()
	for _, file := range files {
		file = filepath.Join(prefix, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	return prefix
}

func healthyHost(t *testing.T) *pretence {
	prefix := install(t, "bin/mpiexec", "bin/mpirun", "bin/mpicc", "bin/mpicxx", "bin/mpifort", "bin/mpif90",
		"include/mpi.h", "lib/libgompi.so", "lib/gompi/libgompi-audit.so")
	h := &pretence{limits: map[int]uint64{}, files: map[string]string{"/proc/stat": "cpu 0\ncpu0 0\ncpu1 0\ncpu2 0\ncpu3 0\nintr"},
		devices: []gate.Interface{device("eth0", "192.0.2.1/24")}, address: "192.0.2.1"}
	h.patient = &patient{
		environ: []string{"PATH=" + prefix + "/bin"}, settings: param.Defaults(), prefix: prefix, hostName: "Node", cpus: 4,
		quota:   func() (float64, bool) { return 4, true },
		read:    func(file string) string { return h.files[file] },
		offered: func(string) ([]gate.Interface, error) { return h.devices, nil },
		tryCopy: func() error { return nil },
		limit: func(resource int) unix.Rlimit {
			if limit, set := h.limits[resource]; set {
				return unix.Rlimit{Cur: limit, Max: limit}
			}
			return unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
		},
		hostTable: func() map[string]netip.Addr {
			if h.address == "" {
				return nil
			}
			return map[string]netip.Addr{"node": netip.MustParseAddr(h.address)}
		},
	}
	return h
}

func TestEveryCheckCanFail(t *testing.T) {
	type harm = func(*pretence)
	limit := func(resource int, value uint64) harm { return func(h *pretence) { h.limits[resource] = value } }
	file := func(name, text string) harm { return func(h *pretence) { h.files[name] = text } }
	name := func(address string) harm { return func(h *pretence) { h.address = address } }
	env := func(entries ...string) harm {
		return func(h *pretence) {
			h.environ = append(entries, h.environ...)
			h.settings, _, _ = param.Load(h.environ)
		}
	}
	copyFails := func(err error) harm { return func(h *pretence) { h.tryCopy = func() error { return err } } }
	adapter := func(h *pretence) { h.adapters = 1 }
	docker := func(h *pretence) { h.devices = append(h.devices, device("docker0", "172.17.0.1/16")) }
	noPort := env("GOMPI_IB_PROVIDER=soft", "GOMPI_IB_DEVICE=none")
	cases := []struct {
		check string
		want  severity
		text  string
		harms []harm
	}{
		{"installation", trouble, "run `make install` again", []harm{func(h *pretence) { h.prefix = t.TempDir() }}},
		{"installation", trouble, "lacks include/mpi.h", []harm{func(h *pretence) { _ = os.Remove(h.prefix + "/include/mpi.h") }}},
		{"PATH", caution, "another MPI comes first", []harm{env("PATH=" + install(t, "mpicc"))}},
		{"PATH", caution, "it lacks mpiexec", []harm{env("PATH=")}},
		{"settings", trouble, "nearest valid value is sleep", []harm{env("GOMPI_WAIT=slep")}},
		{"settings", trouble, "70000", []harm{env("GOMPI_PORT_RANGE=70000")}},
		{"settings", trouble, "pigeon", []harm{env("GOMPI_CHANNEL=pigeon")}},
		{"settings", caution, "the nearest is GOMPI_WAIT", []harm{env("GOMPI_WIAT=sleep", "GOMPI_WARN_UNKNOWN=0")}},
		{"launcher", trouble, "srun --mpi=pmi2", []harm{env("SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=2")}},
		{"launcher", trouble, "must leave it open", []harm{env("PMI_FD=999", "PMI_RANK=1", "PMI_SIZE=2")}},
		{"launcher", trouble, "speaks PMIx", []harm{env("PMIX_RANK=1", "PMIX_NAMESPACE=job", "GOMPI_PMIX_LIBRARY="+t.TempDir()+"/none.so")}},
		{"launcher", caution, "unset it", []harm{env("GOMPI_SINGLETON=1")}},
		{"address space", trouble, "ulimit -v", []harm{limit(unix.RLIMIT_AS, 1<<30)}},
		{"address space", caution, "ulimit -v", []harm{limit(unix.RLIMIT_AS, 2<<30)}},
		{"open files", trouble, "ulimit -Hn", []harm{limit(unix.RLIMIT_NOFILE, 30)}},
		{"open files", caution, "ulimit -Hn", []harm{limit(unix.RLIMIT_NOFILE, 200)}},
		{"processes", trouble, "ulimit -u", []harm{limit(unix.RLIMIT_NPROC, 20)}},
		{"processes", caution, "--pids-limit", []harm{file("/sys/fs/cgroup/pids.max", "100")}},
		{"locked memory", trouble, "ulimit -l", []harm{limit(unix.RLIMIT_MEMLOCK, 64<<10), env("GOMPI_CHANNEL=ib")}},
		{"locked memory", caution, "use TCP", []harm{limit(unix.RLIMIT_MEMLOCK, 64<<10), adapter}},
		{"locked memory", caution, "copy large messages", []harm{limit(unix.RLIMIT_MEMLOCK, 8<<20), adapter}},
		{"stack", caution, "ulimit -s", []harm{limit(unix.RLIMIT_STACK, 1<<20)}},
		{"file size", caution, "ulimit -f", []harm{limit(unix.RLIMIT_FSIZE, 1<<20)}},
		{"core files", caution, "ulimit -c", []harm{limit(unix.RLIMIT_CORE, 0)}},
		{"CPU quota", caution, "more than 4 busy ranks", []harm{func(h *pretence) { h.cpus = 16 }}},
		{"CPU affinity", caution, "1 of the host's 4", []harm{func(h *pretence) { h.cpus = 1 }}},
		{"single copy", caution, "ptrace_scope=1", []harm{copyFails(unix.EPERM), file("/proc/sys/kernel/yama/ptrace_scope", "2")}},
		{"single copy", caution, "CONFIG_CROSS_MEMORY_ATTACH", []harm{copyFails(unix.ENOSYS)}},
		{"interfaces", caution, "set GOMPI_IFACE=eth0", []harm{docker}},
		{"interfaces", caution, "cannot span hosts", []harm{func(h *pretence) { h.devices = nil }}},
		{"interfaces", trouble, `no interface "none0"`, []harm{env("GOMPI_IFACE=none0"), func(h *pretence) { h.offered = gate.Offered }}},
		{"host name", caution, "no other host reaches", []harm{name("127.0.1.1")}},
		{"host name", caution, "give it 192.0.2.1", []harm{name("192.0.2.9")}},
		{"host name", caution, "on the bridge docker0", []harm{docker, name("172.17.0.1")}},
		{"host name", caution, "nothing else resolves", []harm{name(""), file("/etc/nsswitch.conf", "hosts:  files\n")}},
		{"verbs", trouble, "names no device", []harm{noPort, env("GOMPI_CHANNEL=ib")}},
		{"verbs", caution, "over TCP", []harm{noPort, adapter}},
	}
	for i, c := range healthyHost(t).checks() {
		if f := c.run(); f.severity != fine {
			t.Errorf("%s on a healthy host: %v", c.name, f)
		}
		tested := false
		for _, test := range cases {
			if test.check != c.name {
				continue
			}
			h := healthyHost(t)
			for _, harm := range test.harms {
				harm(h)
			}
			if tested = true; h.checks()[i].run().severity != test.want || !strings.Contains(h.checks()[i].run().text, test.text) {
				t.Errorf("%s: got %v, want %s with %q", c.name, h.checks()[i].run(), test.want, test.text)
			}
		}
		if !tested {
			t.Errorf("no test makes %s fail", c.name)
		}
	}
}

func TestDoctorKnowsWhatTheAuditLibraryReplaces(t *testing.T) {
	source, err := os.ReadFile("../../dropin/audit/audit.c")
	names := regexp.MustCompile(`"(libmpi\w*\.so\.\d+)"`).FindAllSubmatch(source, -1)
	if len(names) == 0 {
		t.Fatal("found no names:", err)
	}
	for _, name := range names {
		if !familyOf(string(name[1])).standsIn() {
			t.Errorf("%s counts as %q", name[1], familyOf(string(name[1])))
		}
	}
}
