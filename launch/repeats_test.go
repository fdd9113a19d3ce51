package launch

import (
	"strconv"
	"strings"
	"testing"
)

// play takes a rank's writes, among which stand these words: DIE, AT n and JUMP n for a checkpoint, RESUME, FAIL.
func play(script string, pieceBytes int) string {
	var r repeats
	var out []byte
	for step := range strings.SplitSeq(script, "|") {
		word, operand, _ := strings.Cut(step, " ")
		checkpoint, _ := strconv.Atoi(operand)
		switch word {
		case "DIE":
			r.rewind()
		case "AT", "JUMP":
			r.reach(checkpoint, word == "JUMP")
		case "RESUME":
			out = append(out, r.resume()...)
		case "FAIL":
			out = append(out, r.lastDropped()...)
		default:
			for ; step != ""; step = step[min(pieceBytes, len(step)):] {
				out = append(out, r.filter([]byte(step[:min(pieceBytes, len(step))]))...)
			}
		}
	}
	return string(append(out, r.flush()...))
}

func TestRepeats(t *testing.T) {
	for script, want := range map[string]string{
		"a\nb\n|DIE|a\nb\nc\n":                  "a\nb\nc\n",
		"took 9\n|DIE|took 10\nb\n":             "took 9\nb\n",
		"a\nhal|DIE|a\n|DIE|a\nh|DIE|a\nhalf\n": "a\nhalf\n",
		"longer|DIE|less\nb\n":                  "longer\nb\n",
		"a\nb\n|DIE|a\nwhy\n|FAIL":              "a\nb\na\nwhy\n",
		"a\n|DIE|a\nwhy\n|FAIL":                 "a\nwhy\n",

		"up\n1\n|AT 5|saved\n2\n|RESUME|3\n|DIE|up\n|JUMP 5|back\n2\n|RESUME|3\n4\n": "up\n1\nsaved\n2\n3\nback\n4\n",
		"up\n1\n|AT 5|2\n|DIE|up\n|JUMP 5|back\n2\n3\n|RESUME|4\n":                   "up\n1\n2\nback\n3\n4\n",
		"|AT 5|2\n|DIE|JUMP 5|2\n3\n|RESUME|4\n|DIE|JUMP 5|2\n3\n|RESUME|4\n5\n":     "2\n3\n4\n5\n",
		"|AT 5|RESUME|1\n|AT 9|RESUME|2\n|DIE|JUMP 5|RESUME|1\n|AT 9|RESUME|2\n3\n":  "1\n2\n3\n",
		"|AT 5|sum: |RESUME|7\n|DIE|JUMP 5|sum: |RESUME|7\nend\n":                    "sum: 7\nend\n",
		"|AT 5|DIE|JUMP 5|unfinished":                                                "unfinished",
	} {
		for _, pieceBytes := range []int{1, 3, 100} {
			if got := play(script, pieceBytes); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", script, pieceBytes, got, want)
			}
		}
	}
}
