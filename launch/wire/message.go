// Package wire is the protocol between mpiexec and its agents.
//
// An agent first prints a greeting, one line of text. All else is messages: four
// bytes of length, then the fields of a Message. The same few fields serve every
// kind, so a new service needs only a new Kind and a new Protocol number.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"gompi/impl/version"
)

// Protocol changes with any change to the messages.
const Protocol = "3"

// Kind says what a message means, and which fields it uses.
type Kind uint8

// The kinds of message. Down is away from mpiexec.
const (
	Beat Kind = iota // both ways: still here

	Ticket    // down, never over TCP: Text is the secret, Data where to listen
	Plan      // down: Data is the job and the receiver's part of the tree
	Start     // down: every host is ready
	Signal    // down: pass signal Code to the ranks
	Terminate // down: the same, and the job ends
	Kill      // down: the grace is over
	Dismiss   // down: exit
	Value     // down: key Text has the value Data if Code is 1, or none
	Named     // down: request number Rank is done if Code is 1; Data is the sealed port
	Release   // down: the fence is complete
	Input     // down to Host: Data for rank 0, or none at its end
	Written   // down to Host: a chunk of stream Code of Rank is through

	Departure // both ways: Text tells of a rank that can join no more fences
	Note      // both ways: Data is a control.Note; on the way down it is for Rank, or for all if Code is 1

	Ready   // up: the sender's part of the tree can start
	Done    // up: its ranks are gone and their output is sent
	Put     // up: key Text has the value Data
	Get     // up: what is the value of key Text?
	Name    // up: request number Rank, a pmi.NameOp in Code, for service Text and the sealed port Data
	Fence   // up: all ranks of the sender's part are in the fence
	Output  // up: Data from stream Code of Rank; none if the rank pauses in a line
	Taken   // up: a chunk of input is through
	Verdict // up: a failure with exit code Code and message Text; Data says of what sort
	Notice  // up: Text is for the user

	kinds
)

const (
	// MaxChunk bounds the Data of Input and Output.
	MaxChunk   = 64 << 10
	maxMessage = 2 * MaxChunk
	maxPlan    = 256 << 20
	// maxNoise bounds what login scripts may print before a greeting.
	maxNoise = 1 << 20
)

// Message is one unit of the protocol.
type Message struct {
	Kind             Kind
	Host, Rank, Code int
	Text, Data       string
}

func (m *Message) layout(c *Codec) {
	Number(c, &m.Kind)
	Number(c, &m.Host)
	Number(c, &m.Rank)
	Number(c, &m.Code)
	String(c, &m.Text)
	String(c, &m.Data)
}

// Append adds the message to out as it is sent.
func (m Message) Append(out []byte) []byte {
	c := Codec{data: append(out, 0, 0, 0, 0)}
	m.layout(&c)
	binary.LittleEndian.PutUint32(c.data[len(out):], uint32(len(c.data)-len(out)-4))
	return c.data
}

// Read returns the next message. Beyond a small one, it takes memory only as bytes arrive.
func Read(r io.Reader) (m Message, err error) {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return m, err
	}
	size, kind := binary.LittleEndian.Uint32(head[:]), Kind(head[4])
	if size == 0 || kind >= kinds || size > maxPlan || size > maxMessage && kind != Plan {
		return m, ErrDamaged
	}
	var body bytes.Buffer
	body.Grow(int(min(size, maxMessage)) + bytes.MinRead)
	body.WriteByte(head[4])
	if _, err := io.CopyN(&body, r, int64(size-1)); err != nil {
		return m, err
	}
	err = Decode(body.Bytes(), m.layout)
	return m, err
}

const greetingMark = "gompi-agent: "

// ErrOtherVersion is for the greeting of a gompi that is not this one.
var ErrOtherVersion = errors.New("every host needs the same version")

// Greeting is an agent's first line. The words must hold no white space.
func Greeting(words ...string) string {
	return "\n" + greetingMark + strings.Join(append([]string{version.Gompi, Protocol}, words...), " ") + "\n"
}

// ReadGreeting skips to the next greeting, and returns its words. It returns
// them with ErrOtherVersion too.
func ReadGreeting(r *bufio.Reader) (words []string, err error) {
	for noise := 0; noise < maxNoise; {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		noise += len(line)
		_, rest, _ := strings.Cut(string(line), greetingMark)
		if words = strings.Fields(rest); err != nil || len(words) < 2 {
			continue
		}
		if words[0] != version.Gompi || words[1] != Protocol {
			return words[2:], fmt.Errorf("it has gompi %.20s (protocol %.20s) and this is gompi %s (protocol %s); %w",
				words[0], words[1], version.Gompi, Protocol, ErrOtherVersion)
		}
		return words[2:], nil
	}
	return nil, fmt.Errorf("its login scripts print over %d MiB", maxNoise>>20)
}
