package tool

import (
	"slices"

	"gompi/impl/param"
)

// Category is a set of variables, given by their indices. None holds another.
type Category struct {
	Name, Help       string
	Controls, Meters []int
}

func categorize(controls []param.Variable) []Category {
	var all []Category
	for i, v := range controls {
		if len(all) == 0 || all[len(all)-1].Name != v.Group {
			all = append(all, Category{Name: v.Group, Help: "Settings: " + v.Group + "."})
		}
		last := &all[len(all)-1]
		last.Controls = append(last.Controls, i)
	}
	for i, m := range meters {
		at := slices.IndexFunc(all, func(c Category) bool { return c.Name == m.category })
		if at < 0 {
			at, all = len(all), append(all, Category{Name: m.category, Help: "Measurements: " + m.category + "."})
		}
		all[at].Meters = append(all[at].Meters, i)
	}
	return all
}

// Categories lists the categories by index.
func (t *Interface) Categories() []Category { return t.categories }

// CategoryIndex is MPI_T_category_get_index.
func (t *Interface) CategoryIndex(name string) (int, error) {
	return find(t.categories, func(c Category) bool { return c.Name == name })
}
