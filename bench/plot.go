package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// The picture has a background of its own, so that it reads on any page.
//
//go:embed plot.svg.tmpl
var plotTemplate string

// plot is a picture with two logarithmic axes, in pixels.
type plot struct {
	Title                                   string
	Width, Height, Left, Right, Top, Bottom float64
	XTicks, YTicks                          []tick
	Curves                                  []curve
}

type tick struct {
	At    float64
	Label string // none on a minor one
}

type curve struct {
	pen
	Title, Points string
	KeyAt         float64
}

// pen tells a library's line from the others, with or without colour vision.
type pen struct {
	Colour, Dashes string
	Thickness      float64
}

var pens = map[string]pen{
	gompi:     {"#0072b2", "", 3},
	"mpich":   {"#d55e00", "8 4", 1.8},
	"openmpi": {"#009e73", "2 3", 1.8},
	"ucx":     {"#b0508f", "9 3 2 3", 1.8},
}

// logScale returns what maps low to the pixel from, and high to the pixel to.
func logScale(low, high, from, to float64) func(float64) float64 {
	return func(x float64) float64 {
		return math.Round(10*(from+(to-from)*math.Log(x/low)/math.Log(high/low))) / 10
	}
}

// newPlot lays out a line for each library that has values, which are by library name and then by size.
func newPlot(title string, sizes []int, libs []*library, values map[string][]float64) plot {
	p := plot{Title: title, Width: 760, Height: 460, Left: 70, Right: 725, Top: 70, Bottom: 408}
	first, last := sizes[0], sizes[len(sizes)-1]
	x := logScale(float64(first), float64(last), p.Left, p.Right)
	step := 2
	if last/first > 1<<12 {
		step = 4
	}
	for size := 1; size <= last; size *= step {
		if size >= first {
			p.XTicks = append(p.XTicks, tick{x(float64(size)), sizeTitle(size)})
		}
	}

	all := slices.Concat(slices.Collect(maps.Values(values))...)
	low, high := int(math.Floor(math.Log10(slices.Min(all)))), int(math.Floor(math.Log10(slices.Max(all))))+1
	y := logScale(math.Pow10(low), math.Pow10(high), p.Bottom, p.Top)
	for power := low; power <= high; power++ {
		decade := math.Pow10(power)
		p.YTicks = append(p.YTicks, tick{y(decade), strconv.FormatFloat(decade, 'f', -1, 64)})
		if power < high {
			p.YTicks = append(p.YTicks, tick{At: y(2 * decade)}, tick{At: y(5 * decade)})
		}
	}

	for _, l := range libs {
		var points []string
		for i, value := range values[l.name] {
			points = append(points, fmt.Sprintf("%g,%g", x(float64(sizes[i])), y(value)))
		}
		if len(points) > 0 {
			p.Curves = append(p.Curves, curve{pens[l.name], l.title, strings.Join(points, " "), p.Left + 140*float64(len(p.Curves))})
		}
	}
	return p
}

func (p plot) save(path string) error {
	var svg bytes.Buffer
	if err := template.Must(template.New("plot").Parse(plotTemplate)).Execute(&svg, p); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o666)
}

// drawPlots saves the sweep's medians as pictures in folder, if they make a line, and returns their paths.
func drawPlots(folder string, points []point, libs []*library) ([]string, error) {
	var sizes []int
	latency, bandwidth := map[string][]float64{}, map[string][]float64{}
	for _, p := range points {
		sizes = append(sizes, p.bytes)
		for name := range p.latency {
			latency[name] = append(latency[name], median(p.latency[name]))
			bandwidth[name] = append(bandwidth[name], p.megabytesPerSecond(median(p.stream[name])))
		}
	}
	if len(sizes) < 2 || len(latency) == 0 {
		return nil, nil
	}
	paths := []string{filepath.Join(folder, "latency.svg"), filepath.Join(folder, "bandwidth.svg")}
	if err := newPlot("Latency within a host, µs (lower is better)", sizes, libs, latency).save(paths[0]); err != nil {
		return nil, err
	}
	if err := newPlot("Bandwidth within a host, MB/s (higher is better)", sizes, libs, bandwidth).save(paths[1]); err != nil {
		return nil, err
	}
	return paths, nil
}
