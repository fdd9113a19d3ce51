package launch

import (
	"cmp"
	"fmt"
	"strconv"

	"gompi/impl/pmi"
)

// store is the PMI state of one world of ranks.
type store struct {
	name    string
	size    int
	values  map[string]string
	fencing []*rank
}

func newStore(job *Job) *store {
	return &store{
		name:   pmi.NewJobName(),
		size:   job.Size(),
		values: map[string]string{pmi.MappingKey: pmi.OneHostMapping(job.Size())},
	}
}

// serve answers one PMI-1.1 request.
func (s *supervisor) serve(r *rank, request pmi.Message) error {
	reply := r.link.reply
	switch request.Command {
	case "init":
		if version := request.Text("pmi_version"); version != "1" {
			return fmt.Errorf("it asks for PMI version %.20q, and this mpiexec speaks 1.1", version)
		}
		r.stage = initialized
		return reply("response_to_init", "pmi_version", "1", "pmi_subversion", "1", "rc", "0")
	case "get_maxes":
		return reply("maxes", "kvsname_max", "256", "keylen_max", "64", "vallen_max", "1024")
	case "get_appnum":
		return reply("appnum", "appnum", strconv.Itoa(r.appNum))
	case "get_my_kvsname":
		return reply("my_kvsname", "kvsname", s.store.name)
	case "get_universe_size":
		return reply("universe_size", "size", strconv.Itoa(cmp.Or(s.job.UniverseSize, -1)))
	case "put":
		s.store.values[request.Text("key")] = request.Text("value")
		return reply("put_result", "rc", "0", "msg", "success")
	case "get":
		if value, ok := s.store.values[request.Text("key")]; ok {
			return reply("get_result", "rc", "0", "msg", "success", "value", value)
		}
		return reply("get_result", "rc", "-1", "msg", "key_not_found", "value", "unknown")
	case "barrier_in":
		return s.fence(r)
	case "finalize":
		r.stage = finalized
		return reply("finalize_ack", pmi.ResumableField, "1")
	case "abort":
		return s.abort(r, request)
	}
	return fmt.Errorf("this mpiexec does not know cmd=%.40q", request.Command)
}

func (s *supervisor) fence(r *rank) error {
	if r.fencing {
		return fmt.Errorf("it is in a fence already; did two MPI programs start as rank %d?", r.number)
	}
	r.fencing = true
	s.store.fencing = append(s.store.fencing, r)
	if len(s.store.fencing) < s.store.size {
		s.checkFence()
		return nil
	}
	var failure error
	for _, waiter := range s.store.fencing {
		waiter.fencing = false
		failure = cmp.Or(failure, waiter.link.reply("barrier_out"))
	}
	s.store.fencing = s.store.fencing[:0]
	return failure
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
		s.endOnHearsay(exit, text)
		return nil
	}
	s.blame(exit, text)
	s.end(exit, text)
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
