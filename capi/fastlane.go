package main

// void *gompi_lane_state(void);
import "C"

import "gompi/capi/lane"

func laneState() *lane.State { return (*lane.State)(C.gompi_lane_state()) }
