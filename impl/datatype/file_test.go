package datatype

import (
	"slices"
	"testing"
)

// Under external32 a long takes 4 bytes, so any type of longs must lie as the same type of ints does.
func TestShapeScalesEveryConstructor(t *testing.T) {
	pieces := func(of *Type) (bytes []int) {
		Buffer{Count: 2, Type: of}.EachPiece(1, 2*of.Size()-1, func(disp, size int) bool {
			for i := range size {
				bytes = append(bytes, disp+i)
			}
			return true
		})
		return bytes
	}
	for name, construct := range map[string]func(*Type) (*Type, error){
		"dup":            func(old *Type) (*Type, error) { return Dup(old), nil },
		"contiguous":     func(old *Type) (*Type, error) { return Contiguous(3, old) },
		"vector":         func(old *Type) (*Type, error) { return Vector(3, 2, 5, old) },
		"hvector":        func(old *Type) (*Type, error) { return Hvector(3, 2, 40, old) },
		"indexed":        func(old *Type) (*Type, error) { return Indexed([]int{1, 2}, []int{3, 7}, old) },
		"hindexed":       func(old *Type) (*Type, error) { return Hindexed([]int{1, 2}, []int{8, 32}, old) },
		"indexed block":  func(old *Type) (*Type, error) { return IndexedBlock(2, []int{1, 5, 8}, old) },
		"hindexed block": func(old *Type) (*Type, error) { return HindexedBlock(2, []int{8, 40, 80}, old) },
		"struct":         func(old *Type) (*Type, error) { return Struct([]int{1, 2}, []int{0, 16}, []*Type{Int, old}) },
		"resized":        func(old *Type) (*Type, error) { return Resized(old, 0, 24) },
		"subarray": func(old *Type) (*Type, error) {
			return Subarray([]int{5, 7}, []int{2, 3}, []int{1, 4}, OrderC, old)
		},
		"darray": func(old *Type) (*Type, error) {
			return Darray(6, 4, []int{8, 9}, []int{DistributeBlock, DistributeCyclic}, []int{4, 2}, []int{2, 3}, OrderC, old)
		},
	} {
		longs, err1 := construct(Long)
		want, err2 := construct(Int)
		if err1 != nil || err2 != nil {
			t.Fatal(name, err1, err2)
		}
		got, err := Widths(External32Width).Shape(longs)
		if err != nil {
			t.Fatal(name, err)
		}
		if len(pieces(got)) != 2*want.Size()-1 || !slices.Equal(pieces(got), pieces(want)) {
			t.Errorf("%s lies at %v; want %v", name, pieces(got), pieces(want))
		}
	}
}
