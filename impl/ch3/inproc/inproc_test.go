package inproc

import (
	"fmt"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/channel/channeltest"
)

func TestConformance(t *testing.T) {
	for _, options := range []Options{{}, {Seed: 7, Delays: true, MaxFrame: channel.MinFrame}} {
		t.Run(fmt.Sprintf("%+v", options), func(t *testing.T) {
			channeltest.Run(t, func(n int) (channels []channel.Channel) {
				fabric := NewFabric(options)
				for range n {
					channels = append(channels, fabric.Channel())
				}
				return channels
			})
		})
	}
}
