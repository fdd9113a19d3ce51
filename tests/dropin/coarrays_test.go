package dropin

import (
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// coarrayTests are the tests of OpenCoarrays that report success on Debian's MPICH, by the ranks they run on.
// increment_my_neighbor is left out for its race, which docs/conformance.md describes.
var coarrayTests = map[int]string{
	1: "alloc_comp_multidim_shape",
	2: `
		alloc_comp_get_convert_nums alloc_comp_send_convert_nums allocate_as_barrier allocate_as_barrier_proc
		async_comp_alloc async_comp_alloc_2 asynchronous_hello_world atomics co_broadcast_alloc_mixed
		co_broadcast_allocatable_components_test co_broadcast_derived_type_test co_broadcast_test co_max_test
		co_min_test co_reduce-factorial co_reduce-factorial-int64 co_reduce-factorial-int8 co_reduce_res_im
		co_reduce_string co_reduce_test co_sum_test coarray_burgers_pde comp_allocated_1 comp_allocated_2
		duplicate_syncimages get_array get_communicator get_self get_static_array get_with_offset_1d
		get_with_vector_index image_status_test_1 initialize_mpi
		issue-322-non-coarray-vector-idx-lhs issue-422-send issue-503-multidim-array-broadcast
		issue-503-non-contig-red-ndarray issue-511-incorrect-shape issue-515-mimic-mpi-gatherv
		issue-552-send_by_ref-singleton issue-700-allow-multiple-scalar-dim-array-gets issue-762-mpi-crashing-on-exit
		random_init register_alloc_comp_1 register_alloc_comp_2 register_alloc_comp_3 register_alloc_vector
		register_vector send_array send_with_vector_index source-alloc-sync strided_get syncall syncimages
		syncimages2 syncimages_status teams_coarray_get teams_coarray_get_by_ref teams_coarray_send
		teams_coarray_send_by_ref teams_coarray_sendget teams_subset`,
	3: "static_event_post_issue_293 sync_image_ring_abort_on_stopped_image",
	4: "allocatable_p2p_event_post",
	8: "sync_team team_number",
}

func TestOpenCoarrays(t *testing.T) {
	dir := debianFile(t, "open-coarrays/mpich/bin/OpenCoarrays-*-tests")
	for ranks, names := range coarrayTests {
		for name := range strings.FieldsSeq(names) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				result := runOnGompi(t, rig.Job{Ranks: ranks, Program: filepath.Join(dir, name), Dir: t.TempDir()})
				out := strings.ToLower(result.Stdout + result.Stderr)
				if !strings.Contains(out, "test passed") || strings.Contains(out, "test failed") {
					t.Error(result)
				}
			})
		}
	}
}
