package request

// Slots keeps Go values for records that cannot hold pointers. Index 0 is
// never used. The zero value is ready.
type Slots[T any] struct {
	values []T
	free   []uint32
}

// Add stores a value and returns its index.
func (s *Slots[T]) Add(value T) uint32 {
	if last := len(s.free) - 1; last >= 0 {
		index := s.free[last]
		s.free = s.free[:last]
		s.values[index-1] = value
		return index
	}
	s.values = append(s.values, value)
	return uint32(len(s.values))
}

// Get returns a stored value.
func (s *Slots[T]) Get(index uint32) T { return s.values[index-1] }

// Remove forgets a value.
func (s *Slots[T]) Remove(index uint32) {
	var none T
	s.values[index-1] = none
	s.free = append(s.free, index)
}
