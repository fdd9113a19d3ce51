package impl_test

import (
	"strings"
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mpitest"
)

func entriesOf(info *impl.Info) []string {
	var entries []string
	for n := range info.GetNkeys() {
		key := succeeded(info.GetNthkey(n))
		value, _, err := info.Lookup(key)
		entries = append(entries, key+"="+succeeded(value, err))
	}
	return entries
}

func TestInfoKeepsOrder(t *testing.T) {
	info := impl.NewInfo()
	for _, entry := range [][2]string{{"c", "1"}, {"a", ""}, {"b", "3"}, {"c", "4"}} {
		mpitest.Check(t, info.Set(entry[0], entry[1]))
	}
	dup := info.Dup()
	mpitest.Check(t, info.Delete("a"))
	wantSame(t, "the entries", entriesOf(info), []string{"c=4", "b=3"})
	wantSame(t, "the duplicate's entries", entriesOf(dup), []string{"c=4", "a=", "b=3"})
}

func TestInfoCutsValuesToFit(t *testing.T) {
	info := impl.NewInfo()
	mpitest.Check(t, info.Set("key", "value"))
	all := func(results ...any) []any { return results }
	wantSame(t, "Get", all(info.Get("key", 3)), all("val", true, nil))
	wantSame(t, "Get of a missing key", all(info.Get("Key", 3)), all("", false, nil))
	wantSame(t, "GetValuelen", all(info.GetValuelen("key")), all(5, true, nil))
	for buflen, want := range map[int]string{0: "", 1: "", 5: "valu", 6: "value", 99: "value"} {
		wantSame(t, "GetString", all(info.GetString("key", buflen)), all(want, 6, true, nil))
	}
	wantSame(t, "GetString of a missing key", all(info.GetString("other", 9)), all("", 9, false, nil))
}

func TestInfoLimits(t *testing.T) {
	info := impl.NewInfo()
	key, value := strings.Repeat("k", impl.MaxInfoKey), strings.Repeat("v", impl.MaxInfoVal)
	mpitest.Check(t, info.Set(key, value))
	mpitest.WantClass(t, info.Set(key+"k", value), errs.InfoKey)
	mpitest.WantClass(t, info.Set("", value), errs.InfoKey)
	mpitest.WantClass(t, info.Set(key, value+"v"), errs.InfoValue)
	mpitest.WantClass(t, info.Delete("missing"), errs.InfoNokey)
	mpitest.WantClass(t, failureOf(info.GetNthkey(1)), errs.Arg)
}
