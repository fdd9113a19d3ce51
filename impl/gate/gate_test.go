package gate

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

type admitted struct {
	conn   *os.File
	caller uint64
}

func listen(t *testing.T, options Options) (*Listener, chan admitted) {
	t.Helper()
	callers := make(chan admitted, 8)
	l, err := Listen(options, func(conn *os.File, caller uint64) { callers <- admitted{conn, caller} })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l, callers
}

func fresh() Options { return Options{Secret: NewSecret(), Loopback: true, Timeout: time.Minute} }

// getsIn dials, and checks that the listener has the other end.
func getsIn(t *testing.T, address string, options Options, callers chan admitted) {
	t.Helper()
	conn, err := Dial(t.Context(), address, 7, options)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = conn.WriteString("hello")
	drop(conn)
	in := <-callers
	defer drop(in.conn)
	if text, err := io.ReadAll(in.conn); in.caller != 7 || string(text) != "hello" || len(callers) != 0 {
		t.Errorf("caller %d said %q: %v", in.caller, text, err)
	}
}

// decoy listens on loopback and serves each connection.
func decoy(t *testing.T, serve func(net.Conn)) netip.AddrPort {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() { serve(conn); _ = conn.Close() }()
		}
	}()
	return netip.MustParseAddrPort(l.Addr().String())
}

func silent(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func TestTheDiallerFindsTheAddressThatWorks(t *testing.T) {
	options := fresh()
	l, callers := listen(t, options)
	sibling, _ := listen(t, options) // as at a docker0's address: of the same job, but another rank
	babbling := decoy(t, func(conn net.Conn) { _, _ = conn.Write(make([]byte, 100)) })
	a := l.address
	a.places = append([]netip.AddrPort{decoy(t, silent), sibling.address.places[0], babbling}, a.places...)
	getsIn(t, a.String(), options, callers)
}

func TestFailureNamesTheHostAndEachAddress(t *testing.T) {
	l, callers := listen(t, fresh())
	options, a := fresh(), l.address
	options.Timeout, a.host = 2*time.Second, "node7"
	a.places = append(a.places, decoy(t, silent))
	_, err := Dial(t.Context(), a.String(), 0, options)
	for _, want := range []string{"host node7", a.places[0].String() + " (it does not know the job's secret)", a.places[1].String() + " (connected, but"} {
		if err == nil || !strings.Contains(err.Error(), want) || len(callers) != 0 {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestStrangersAreDroppedAndDisturbNobody(t *testing.T) {
	options := fresh()
	l, callers := listen(t, options)
	call := func() net.Conn {
		conn, err := net.Dial("tcp", l.address.places[0].String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	firstSilent := call()
	for range maxUnproven + 1 {
		call()
	}
	garbage, guess := call(), call()
	_, _ = garbage.Write(bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 10))
	transcript, _ := challenge(guess, NewSecret(), l.address.listener, 1)
	if transcript.enter(guess, NewSecret()) == nil {
		t.Error("a wrong key got in")
	}
	for _, conn := range []net.Conn{firstSilent, garbage} {
		if said, _ := io.ReadAll(conn); len(said) != 0 {
			t.Errorf("a stranger was told %q", said)
		}
	}
	getsIn(t, l.Address(), options, callers)
}

func TestTheSecretStaysOffTheWireAndAReplayFails(t *testing.T) {
	options := fresh()
	l, callers := listen(t, options)
	said := make(chan []byte, 2)
	tapped := l.address
	tapped.places = []netip.AddrPort{decoy(t, func(conn net.Conn) {
		onward, _ := net.Dial("tcp", l.address.places[0].String())
		var up, down bytes.Buffer
		go func() { _, _ = io.Copy(io.MultiWriter(&down, conn), onward); said <- down.Bytes() }()
		_, _ = io.Copy(io.MultiWriter(&up, onward), conn)
		said <- up.Bytes()
		_ = onward.Close()
	})}
	getsIn(t, tapped.String(), options, callers)
	up, down := <-said, <-said
	if all := slices.Concat(up, down); bytes.Contains(all, options.Secret[:8]) || !bytes.HasPrefix(up, []byte(magic)) {
		t.Fatalf("the wire carried %q", all)
	}
	replay, err := net.Dial("tcp", l.address.places[0].String())
	if err != nil {
		t.Fatal(err)
	}
	_, _ = replay.Write(up)
	if _, _ = io.ReadAll(replay); len(callers) != 0 {
		t.Error("a replay got in")
	}
	_ = replay.Close()
}

func TestInterfacesByNameAndSubnet(t *testing.T) {
	for _, list := range []string{"lo", "nosuch0, 127.0.0.0/8", "::1/128"} {
		options := fresh()
		options.Loopback, options.Interfaces = false, list
		l, callers := listen(t, options)
		if slices.ContainsFunc(l.address.places, func(p netip.AddrPort) bool { return !p.Addr().IsLoopback() }) {
			t.Fatalf("%s gave %v", list, l.address.places)
		}
		getsIn(t, l.Address(), options, callers)
	}
	for list, want := range map[string]string{"nosuch0": "can name: lo (127.0.0.1/8)", "lo,": "not a list", "10.0.0.0/99": "not a list"} {
		if _, err := Listen(Options{Interfaces: list}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", list, err)
		}
	}
}

func TestPortRange(t *testing.T) {
	taken, _ := listen(t, fresh())
	_, port, _ := strings.Cut(taken.address.places[0].String(), ":")
	if _, err := Listen(Options{Interfaces: "127.0.0.1", PortRange: port + ":" + port}, nil); err == nil || !strings.Contains(err.Error(), "widen") {
		t.Errorf("a full range gave %v", err)
	}
	for _, text := range []string{"5", "9:8", "0:5", "1:65536", "a:b"} {
		if CheckPortRange(text) == nil {
			t.Errorf("%q passed", text)
		}
	}
}

func TestOurOwnAddressesAreTriedLast(t *testing.T) {
	place := netip.MustParseAddrPort
	docker, routed, near := place("172.17.0.1:5"), place("192.0.2.9:5"), place("198.51.100.2:5")
	ours := []local{{netip.MustParsePrefix("172.17.0.1/16"), "docker0"}, {netip.MustParsePrefix("198.51.100.1/24"), "eth0"}}
	if got := byPromise([]netip.AddrPort{docker, routed, near}, ours); !slices.Equal(got, []netip.AddrPort{near, routed, docker}) {
		t.Errorf("got %v", got)
	}
}

func TestManyAddressesCrowdOutNoEarlyInterface(t *testing.T) {
	var all []local
	add := func(device string) {
		all = append(all, local{netip.PrefixFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(len(all))}), 32), device})
	}
	for range maxPlaces {
		add("aliased")
	}
	add("fabric")
	for i := range maxPlaces {
		add("bridge" + string(rune('a'+i)))
	}
	if got := outward(all); len(got) != maxPlaces || !slices.Contains(got, all[0]) || !slices.Contains(got, all[maxPlaces]) {
		t.Errorf("got %v", got)
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("node1,1f,127.0.0.1:80,[::1]:80")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := parseAddress(text); err == nil {
			if again, err := parseAddress(a.String()); err != nil || !slices.Equal(again.places, a.places) {
				t.Errorf("%q does not survive: %v", text, err)
			}
		}
	})
}
