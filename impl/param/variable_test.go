package param

import "testing"

func TestVariablesSpellWhatLoadReads(t *testing.T) {
	variables := Defaults().Variables()
	if len(variables) != len(Defaults().All()) {
		t.Fatalf("%d variables for %d settings", len(variables), len(Defaults().All()))
	}
	for i, v := range variables {
		if v.Kind == Text {
			continue
		}
		numbers := []int{v.Number}
		for choice := range v.Choices {
			numbers = append(numbers, choice)
		}
		for _, number := range numbers {
			s, _, err := Load([]string{v.Name + "=" + v.Spell(number)})
			if got := s.Variables()[i].Number; err != nil || got != number {
				t.Errorf("%s: wrote %d and read %d, %v", v.Name, number, got, err)
			}
		}
		if _, _, err := Load([]string{v.Name + "=" + v.Spell(len(v.Choices))}); v.Kind == Choice && err == nil {
			t.Errorf("%s accepts a choice past its last", v.Name)
		}
	}
}
