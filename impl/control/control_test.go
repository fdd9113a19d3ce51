package control

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func pair(t *testing.T) (near, far *Link) {
	t.Helper()
	near, fd, err := NewPair()
	if err != nil {
		t.Fatal(err)
	}
	far = Adopt(fd)
	t.Cleanup(near.Close)
	t.Cleanup(far.Close)
	return near, far
}

func send(t *testing.T, l *Link, n Note) {
	t.Helper()
	if err := l.Send(n); err != nil {
		t.Fatal(err)
	}
}

func TestLastWordsOutliveTheirSender(t *testing.T) {
	near, far := pair(t)
	want := Note{Topic: "last", Rank: 3, Code: -7, Data: strings.Repeat("\x00x", MaxData/2)}
	send(t, near, Note{Topic: "never read"})
	send(t, far, want)
	far.Close()
	if got, err := near.Receive(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got topic %q with %d bytes, %v", got.Topic, len(got.Data), err)
	}
	if _, err := near.Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last note: %v", err)
	}
}

func TestBadNotesAreRefused(t *testing.T) {
	near, _ := pair(t)
	if near.Send(Note{Data: strings.Repeat("x", MaxData+1)}) == nil {
		t.Error("too long a note was sent")
	}
	whole := Note{Topic: "topic"}.Encode()
	for length := range whole {
		if _, err := Decode(whole[:length]); err == nil {
			t.Errorf("%d of %d bytes were decoded", length, len(whole))
		}
	}
}

func TestNotesWaitForTheirHandler(t *testing.T) {
	near, far := pair(t)
	client := NewClient(near, func(err error) { t.Error(err) })
	send(t, far, Note{Topic: "early", Code: 1})
	send(t, far, Note{Topic: "early", Code: 2})
	go func() {
		question, _ := far.Receive()
		_ = far.Send(Note{Topic: question.Topic, Code: question.Code + 1, Descriptors: []int{unix.Stderr}})
	}()
	answer, err := client.Ask(Note{Topic: "sum", Code: 41})
	if err != nil || answer.Code != 42 || len(answer.Descriptors) != 1 || unix.Close(answer.Descriptors[0]) != nil {
		t.Errorf("got %+v, %v", answer, err)
	}
	var codes []int
	client.Handle("early", func(n Note) { codes = append(codes, n.Code) })
	if !reflect.DeepEqual(codes, []int{1, 2}) {
		t.Errorf("the handler got %v", codes)
	}
}
