package param

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// sample has a setting of every kind.
type sample struct {
	Lane  bool          `env:"GOMPI_LANE" default:"1"`
	Slots int           `env:"GOMPI_SLOTS" default:"8" min:"1" max:"64"`
	Limit Bytes         `env:"GOMPI_EAGER_LIMIT" default:"64K" max:"1G"`
	Spin  time.Duration `env:"GOMPI_SPIN" default:"50us"`
	Wait  string        `env:"GOMPI_WAIT" default:"auto" values:"auto,spin,yield"`
	Label string        `env:"GOMPI_LABEL"`
}

func sampleDefaults() sample {
	return sample{Lane: true, Slots: 8, Limit: 64 << 10, Spin: 50 * time.Microsecond, Wait: "auto"}
}

func loadSample(environ ...string) (s sample, warnings []string, err error) {
	setDefaults(fieldsOf(&s))
	warnings, err = apply(fieldsOf(&s), environ)
	return s, warnings, err
}

func TestRegistry(t *testing.T) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if !f.Anonymous && !strings.HasPrefix(f.Tag.Get("env"), Prefix) {
			t.Errorf("field %s names no %s variable", f.Name, Prefix)
		}
	}
	kinds := []reflect.Type{
		reflect.TypeFor[bool](), reflect.TypeFor[int](), reflect.TypeFor[Bytes](),
		reflect.TypeFor[time.Duration](), reflect.TypeFor[string](),
	}
	seen := map[string]bool{}
	for _, f := range fieldsOf(new(Settings)) {
		if seen[f.name()] || f.tag.Get("help") == "" || !slices.Contains(kinds, f.value.Type()) {
			t.Fatalf("%s must be unique, have help, and be one of %v", f.name(), kinds)
		}
		seen[f.name()] = true
		for _, key := range []string{"default", "min", "max"} {
			text := f.tag.Get(key)
			if _, ok := f.set(text); !ok && (text != "" || key == "default") {
				t.Errorf("%s has the invalid %s %q", f.name(), key, text)
			}
		}
	}
	// A field that another of the same name hides would not be listed.
	declared := 0
	for part := range reflect.TypeFor[Settings]().Fields() {
		declared += part.Type.NumField()
	}
	if len(seen) != declared {
		t.Errorf("%d of %d fields are settings", len(seen), declared)
	}
}

func TestListedValuesLoadBack(t *testing.T) {
	var environ []string
	for _, s := range Defaults().All() {
		environ = append(environ, s.Name+"="+s.Value)
	}
	got, warnings, err := Load(environ)
	if err != nil || warnings != nil || !reflect.DeepEqual(got, Defaults()) {
		t.Errorf("%q gives %+v, %q, %v", environ, got, warnings, err)
	}
}

func TestValidValues(t *testing.T) {
	for entry, change := range map[string]func(*sample){
		"GOMPI_LANE=0":            func(s *sample) { s.Lane = false },
		"GOMPI_LANE=Off":          func(s *sample) { s.Lane = false },
		"GOMPI_LANE=yes":          func(*sample) {},
		"GOMPI_SLOTS=":            func(*sample) {},
		"GOMPI_SLOTS= 64 ":        func(s *sample) { s.Slots = 64 },
		"GOMPI_EAGER_LIMIT=0":     func(s *sample) { s.Limit = 0 },
		"GOMPI_EAGER_LIMIT=1000":  func(s *sample) { s.Limit = 1000 },
		"GOMPI_EAGER_LIMIT=3k":    func(s *sample) { s.Limit = 3 << 10 },
		"GOMPI_EAGER_LIMIT=2MiB":  func(s *sample) { s.Limit = 2 << 20 },
		"GOMPI_EAGER_LIMIT=1GB":   func(s *sample) { s.Limit = 1 << 30 },
		"GOMPI_SPIN=1.5ms":        func(s *sample) { s.Spin = 1500 * time.Microsecond },
		"GOMPI_WAIT=YIELD":        func(s *sample) { s.Wait = "yield" },
		"GOMPI_LABEL=a=b c":       func(s *sample) { s.Label = "a=b c" },
		"GOMPILER=not of concern": func(*sample) {},
	} {
		want := sampleDefaults()
		change(&want)
		if got, warnings, err := loadSample(entry); got != want || warnings != nil || err != nil {
			t.Errorf("%s gives %+v, %q, %v; want %+v", entry, got, warnings, err, want)
		}
	}
}

func TestBadValueNamesTheNearest(t *testing.T) {
	for entry, nearest := range map[string]string{
		"GOMPI_LANE=flase":                        "false",
		"GOMPI_LANE=2":                            "1",
		"GOMPI_SLOTS=0":                           "1",
		"GOMPI_SLOTS=65":                          "64",
		"GOMPI_SLOTS=99999999999999999999":        "64",
		"GOMPI_SLOTS=3.9":                         "4",
		"GOMPI_SLOTS=many":                        "8",
		"GOMPI_EAGER_LIMIT=-1":                    "0",
		"GOMPI_EAGER_LIMIT=1.5M":                  "1536K",
		"GOMPI_EAGER_LIMIT=32 kilobytes":          "32K",
		"GOMPI_EAGER_LIMIT=K":                     "64K",
		"GOMPI_EAGER_LIMIT=17179869184G":          "1G", // wraps to zero in 64 bits
		"GOMPI_SPIN=5":                            "5s",
		"GOMPI_SPIN=20usec":                       "20us",
		"GOMPI_SPIN=-1s":                          "0s",
		"GOMPI_WAIT=yiedl":                        "yield",
		"GOMPI_WAIT=" + strings.Repeat("spin", 3): "spin",
	} {
		name, _, _ := strings.Cut(entry, "=")
		got, _, err := loadSample(entry)
		if err == nil || !strings.HasPrefix(err.Error(), name) || !strings.HasSuffix(err.Error(), " is "+nearest) {
			t.Errorf("%s gives %v; want the nearest value %s", entry, err, nearest)
		}
		if got != sampleDefaults() {
			t.Errorf("%s changed the settings to %+v", entry, got)
		}
		if _, _, err := loadSample(name + "=" + nearest); err != nil {
			t.Errorf("the value offered for %s is itself bad: %v", entry, err)
		}
	}
}

func TestEveryBadValueIsReported(t *testing.T) {
	_, _, err := loadSample("GOMPI_SLOTS=0", "GOMPI_WAIT=x")
	if err == nil || !strings.Contains(err.Error(), "from 1 to 64") || !strings.Contains(err.Error(), "auto, spin, yield") {
		t.Errorf("got %v", err)
	}
}

func TestUnknownNameNamesTheNearest(t *testing.T) {
	for name, nearest := range map[string]string{
		"GOMPI_EAGER_LIMT": "GOMPI_EAGER_LIMIT",
		"GOMPI_EAGER":      "GOMPI_EAGER_LIMIT",
		"GOMPI_SLTOS":      "GOMPI_SLOTS",
		"gompi_wait":       "GOMPI_WAIT",
	} {
		got, warnings, err := loadSample(name + "=1")
		if err != nil || got != sampleDefaults() || len(warnings) != 1 ||
			!strings.HasPrefix(warnings[0], name+" ") || !strings.Contains(warnings[0], "nearest is "+nearest+" ") {
			t.Errorf("%s gives %+v, %q, %v; want a warning naming %s", name, got, warnings, err, nearest)
		}
	}
}

func TestEditDistance(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{{"", "", 0}, {"", "abc", 3}, {"kitten", "sitting", 3}, {"wdir", "widr", 1}, {"np", "n", 1}} {
		if got, back := editDistance(c.a, c.b), editDistance(c.b, c.a); got != c.want || back != c.want {
			t.Errorf("%q and %q are %d and %d apart; want %d", c.a, c.b, got, back, c.want)
		}
	}
}
