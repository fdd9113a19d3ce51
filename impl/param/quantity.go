package param

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Bytes is a size. It is written as a whole number with an optional K, M or G,
// which are powers of 1024 and may be followed by B or iB.
type Bytes int

// String writes the size in the largest unit that divides it.
func (b Bytes) String() string {
	for i := len(sizeUnits); i > 0; i-- {
		if unit := Bytes(1) << (10 * i); b != 0 && b%unit == 0 {
			return strconv.Itoa(int(b/unit)) + sizeUnits[i-1:i]
		}
	}
	return strconv.Itoa(int(b))
}

const sizeUnits = "KMG"

// quantity is a kind of numeric setting.
type quantity struct {
	noun, hint string
	lowest     int64
	parse      func(text string) (int64, bool)
	format     func(n int64) string
	scale      func(unit string) float64 // what a possibly misspelt unit most likely stands for
}

func quantityOf(t reflect.Type) quantity {
	switch t {
	case reflect.TypeFor[Bytes]():
		return quantity{
			noun: "a size", hint: " (bytes, or with K, M or G)",
			parse: parseSize, scale: sizeScale,
			format: func(n int64) string { return Bytes(n).String() },
		}
	case reflect.TypeFor[time.Duration]():
		return quantity{
			noun: "a duration", hint: " (with ns, us, ms, s, m or h)",
			parse: parseDuration, scale: durationScale,
			format: func(n int64) string { return strings.Replace(time.Duration(n).String(), "µ", "u", 1) },
		}
	}
	return quantity{
		noun: "an integer", lowest: math.MinInt64,
		parse: parseInteger, scale: sizeScale,
		format: func(n int64) string { return strconv.FormatInt(n, 10) },
	}
}

// bounds returns the lowest and highest value that tag allows.
func (q quantity) bounds(tag reflect.StructTag) (low, high int64) {
	low, high = q.lowest, math.MaxInt64
	if n, ok := q.parse(tag.Get("min")); ok {
		low = n
	}
	if n, ok := q.parse(tag.Get("max")); ok {
		high = n
	}
	return low, high
}

// guess returns what text that does not parse most likely means.
func (q quantity) guess(text string) (n int64, found bool) {
	number, unit := leadingNumber(text)
	if unit == text {
		return 0, false
	}
	// Beyond this a float64 does not convert to an int64.
	const limit = 1 << 62
	return int64(min(max(math.Round(number*q.scale(strings.TrimSpace(unit))), -limit), limit)), true
}

// leadingNumber splits a decimal number off text. Without one, rest is all of text.
func leadingNumber(text string) (number float64, rest string) {
	rest = strings.TrimLeft(text, "+-.0123456789")
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	if err != nil {
		return 0, text
	}
	return number, rest
}

func parseInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

func parseDuration(text string) (int64, bool) {
	d, err := time.ParseDuration(text)
	return int64(d), err == nil
}

func parseSize(text string) (int64, bool) {
	unit := strings.TrimLeft(text, "+-0123456789")
	n, ok := parseInteger(text[:len(text)-len(unit)])
	switch strings.ToUpper(unit) {
	case "", "B", "K", "KB", "KIB", "M", "MB", "MIB", "G", "GB", "GIB":
		scale := int64(sizeScale(unit))
		return n * scale, ok && n*scale/scale == n
	}
	return 0, false
}

func sizeScale(unit string) float64 {
	if unit == "" {
		return 1
	}
	return math.Ldexp(1, 10*(strings.Index(sizeUnits, strings.ToUpper(unit[:1]))+1))
}

func durationScale(unit string) float64 {
	unit = strings.ToLower(unit)
	for _, u := range []struct {
		start string
		scale time.Duration
	}{
		{"n", time.Nanosecond}, {"u", time.Microsecond}, {"µ", time.Microsecond}, {"mic", time.Microsecond},
		{"ms", time.Millisecond}, {"mil", time.Millisecond}, {"m", time.Minute}, {"h", time.Hour},
	} {
		if strings.HasPrefix(unit, u.start) {
			return float64(u.scale)
		}
	}
	return float64(time.Second)
}
