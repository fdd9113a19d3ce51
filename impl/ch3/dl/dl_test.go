//go:build cgo

package dl

import (
	"crypto/hmac"
	"crypto/sha256"
	"os/exec"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/channel/channeltest"
	"gompi/impl/emulator"
	"gompi/impl/gate"
	"gompi/impl/param"
)

// Faulty channels, and the loader's refusals, are tested on the product in tests/channel.

func TestExampleConforms(t *testing.T) {
	const root = "../../../"
	settings := param.Defaults()
	settings.ChannelPath = t.TempDir()
	build := exec.CommandContext(t.Context(), emulator.Compiler(), "-shared", "-fPIC", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error",
		"-I", root+"include", "-o", settings.ChannelPath+"/libgompi-ch3-unix.so",
		root+"examples/channel/frames.c", root+"examples/channel/wires.c")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	channeltest.Run(t, func(n int) (channels []channel.Channel) {
		for range n {
			c, err := Load("unix", settings)
			if err != nil {
				panic(err)
			}
			channels = append(channels, c)
		}
		return channels
	})
}

func TestProofIsHMAC(t *testing.T) {
	var message []byte
	for length := range 300 {
		secret := gate.NewSecret()
		reference := hmac.New(sha256.New, secret[:])
		reference.Write(message)
		if got, want := prove(secret, message), reference.Sum(nil); !hmac.Equal(got[:], want) {
			t.Fatalf("for %d bytes: got %x, want %x", length, got, want)
		}
		message = append(message, byte(length*37))
	}
}
