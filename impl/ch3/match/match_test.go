package match

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gompi/impl/mem"
	"gompi/impl/request"
)

type item struct {
	id  uint32
	key request.Key
}

func matches(receive, message request.Key) bool {
	return receive.Context == message.Context &&
		(receive.Source == message.Source || receive.Source == request.AnySource) &&
		(receive.Tag == message.Tag || receive.Tag == request.AnyTag)
}

// takeFirst is the naive model: the first item of a list that fits.
func takeFirst(list *[]item, fits func(request.Key) bool) uint32 {
	i := slices.IndexFunc(*list, func(it item) bool { return fits(it.key) })
	if i < 0 {
		return 0
	}
	id := (*list)[i].id
	*list = slices.Delete(*list, i, i+1)
	return id
}

func TestQueuesAgreeWithLists(t *testing.T) {
	for seed := range uint64(6) {
		var (
			random             = rand.New(rand.NewPCG(seed, 0))
			arena              mem.Arena
			records            mem.Table
			posted             Posted
			unexpected         Unexpected
			receives, messages []item
		)
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		record := func(key request.Key) uint32 {
			id, err := records.Take(&arena)
			must(err)
			*mem.At[request.Entry](records.At(id)) = request.Entry{Key: key}
			return id
		}
		tags := int32(3 + seed*seed*30)
		for step := range 4800 {
			key := request.Key{Context: uint64(random.IntN(2)) << 2, Source: random.Int32N(3), Tag: random.Int32N(tags)}
			var got, want uint32
			// Long phases of mostly one kind make the indexes grow, and wildcards come late.
			switch arriving := (random.IntN(10) > 0) == (step/1200%3 == 0); {
			case len(receives) > 0 && random.IntN(20) == 0:
				i := random.IntN(len(receives))
				posted.Remove(&records, receives[i].id)
				records.Give(receives[i].id)
				receives = slices.Delete(receives, i, i+1)
			case arriving:
				want = takeFirst(&receives, func(receive request.Key) bool { return matches(receive, key) })
				if got = posted.Take(&records, key); got == 0 {
					messages = append(messages, item{record(key), key})
					must(unexpected.Add(&records, messages[len(messages)-1].id, &arena))
				}
			default:
				if step > 600 && random.IntN(3) == 0 {
					key = Pattern(random.IntN(Patterns)).blank(key)
				}
				want = takeFirst(&messages, func(message request.Key) bool { return matches(key, message) })
				var err error
				got, err = unexpected.Find(&records, key, &arena)
				if must(err); got != 0 {
					unexpected.Remove(&records, got)
				} else {
					receives = append(receives, item{record(key), key})
					must(posted.Add(&records, receives[len(receives)-1].id, &arena))
				}
			}
			if got != want || unexpected.Len() != len(messages) {
				t.Fatalf("seed %d, step %d, key %v: matched %d, want %d", seed, step, key, got, want)
			}
			if got != 0 {
				records.Give(got)
			}
		}
		arena.Close()
	}
}
