package launch

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"gompi/impl/pmi"
)

// serve answers one PMI-1.1 request.
func (s *supervisor) serve(r *rank, request pmi.Message) error {
	reply := r.link.reply
	switch request.Command {
	case "init":
		if version := request.Text("pmi_version"); version != "1" {
			return fmt.Errorf("it asks for PMI version %.20q, and this mpiexec speaks 1.1", version)
		}
		r.stage = initialized
		origin := "launched"
		if s.plan.parentPort != "" {
			origin = pmi.HostOfSpawned
		}
		return reply("response_to_init", "pmi_version", "1", "pmi_subversion", "1", "rc", "0", pmi.HostField, origin)
	case "get_maxes":
		return reply("maxes", "kvsname_max", "256", "keylen_max", "64", "vallen_max", "1024")
	case "get_appnum":
		return reply("appnum", "appnum", strconv.Itoa(r.appNum))
	case "get_my_kvsname":
		return reply("my_kvsname", "kvsname", s.plan.name)
	case "get_universe_size":
		return reply("universe_size", "size", strconv.Itoa(cmp.Or(s.plan.UniverseSize, -1)))
	case "put":
		s.put(request.Text("key"), request.Text("value"))
		return reply("put_result", "rc", "0", "msg", "success")
	case "get":
		s.serveGet(r, request.Text("key"))
		return nil
	case "barrier_in":
		return s.fence(r)
	case "finalize":
		r.stage = finalized
		return reply("finalize_ack", pmi.ResumableField, "1")
	case "abort":
		return s.abort(r, request)
	case "needs_openmpi": // from dropin/audit, which then exits
		s.fail(ends, ExitFailure, fmt.Sprintf("rank %d was built against Open MPI (%.20s), which gompi cannot stand in for; "+
			"rebuild it with gompi's mpicc or mpifort, or start it with Open MPI's mpirun", r.number, request.Text("library")))
		return nil
	case pmi.SpawnCommand:
		return s.serveSpawn(r, request)
	case pmi.ControlCommand:
		return s.openControl(r, request)
	case pmi.ParentCommand:
		port, err := s.unseal(s.plan.parentPort)
		if err != nil {
			return errors.New("it asks for the parent of a job that has none")
		}
		return reply(pmi.ParentReply, "port", pmi.Escape(port))
	}
	for op := range pmi.Lookup + 1 {
		if request.Command == op.Command() {
			s.serveName(r, op, request)
			return nil
		}
	}
	return fmt.Errorf("this mpiexec does not know cmd=%.40q", request.Command)
}

func (s *supervisor) serveGet(r *rank, key string) {
	reply := func(value string, found bool) {
		if found {
			s.refuse(r, r.link.reply("get_result", "rc", "0", "msg", "success", "value", value))
		} else {
			s.refuse(r, r.link.reply("get_result", "rc", "-1", "msg", "key_not_found", "value", "unknown"))
		}
	}
	if value, found := s.store.published[key]; found {
		reply(value, true)
	} else {
		s.get(key, reply)
	}
}

func (s *supervisor) abort(r *rank, request pmi.Message) error {
	code, err := request.Number("exitcode")
	if err != nil {
		return err
	}
	r.aborted = true
	// The rank prints its own reason, so the request's is left out.
	exit, text := abortExitCode(code), fmt.Sprintf("rank %d aborted the job with code %d", r.number, code)
	if code == pmi.LostPeerCode {
		s.fail(endsOnHearsay, exit, text)
		return nil
	}
	s.fail(blamed, exit, text)
	s.fail(ends, exit, text)
	return nil
}

// abortExitCode keeps the low byte, as exit does, but never turns a failure
// such as 256 into success.
func abortExitCode(code int) int {
	if code != 0 && code&0xff == 0 {
		return ExitFailure
	}
	return code & 0xff
}
