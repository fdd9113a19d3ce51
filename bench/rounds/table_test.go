package rounds

import (
	"os"
	"strings"
	"testing"
)

func TestDocsHoldTheTable(t *testing.T) {
	var table strings.Builder
	if err := WriteChosen(&table); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/collectives.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), table.String()) {
		t.Errorf("docs/collectives.md should hold this table:\n%s", &table)
	}
}
