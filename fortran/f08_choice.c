#include "f08_choice.h"

#include "f08_forward.h"

void *gompi_fortran_first_element(const struct choice *buffer)
{
    if (buffer->address == &MPIR_F08_MPI_BOTTOM)
        return MPI_BOTTOM;
    if (buffer->address == &MPIR_F08_MPI_IN_PLACE)
        return MPI_IN_PLACE;
    return buffer->address == &f08_buffer_automatic ? MPI_BUFFER_AUTOMATIC : c_attached_buffer(buffer->address);
}

/* Merges whatever dimensions lie side by side. No axis is left if that is all of them. */
static inline void read_section(const struct choice *array, struct gompi_section *section)
{
    ptrdiff_t size = (ptrdiff_t)array->element_size, span = array->span > size ? array->span : size;
    section->address = array->address;
    section->run = size;
    section->rank = 0;
    for (int i = 0; i < array->rank; i++) {
        int64_t count = array->dimensions[i].upper - array->dimensions[i].lower + 1;
        int64_t stride = array->dimensions[i].stride * span, last = section->rank - 1;
        if (count <= 0 || size == 0 || array->address == NULL) { /* empty, of assumed size or not allocated */
            section->rank = 0;
            return;
        }
        if (count == 1)
            continue;
        if (last < 0 && stride == section->run) {
            section->run *= count;
        } else if (last >= 0 && stride == section->axes[last].count * section->axes[last].stride) {
            section->axes[last].count *= count;
        } else {
            section->axes[section->rank].count = count;
            section->axes[section->rank++].stride = stride;
        }
    }
}

int gompi_fortran_has_gaps(const struct choice *array)
{
    struct gompi_section section;
    read_section(array, &section);
    return section.rank > 0;
}

int gompi_fortran_open_choice(const struct choice *array, const struct gompi_section_use *use, struct gompi_section_view *view)
{
    struct gompi_section section;
    read_section(array, &section);
    return gompi_fortran_open_section(&section, use, view);
}

static ptrdiff_t common_divisor(ptrdiff_t a, ptrdiff_t b)
{
    return b == 0 ? (a < 0 ? -a : a) : common_divisor(b, a % b);
}

struct choice *gompi_fortran_choice(const struct c_descriptor *from, union choice_room *room)
{
    enum { ASSUMED_TYPE = 11 };
    struct choice *to = &room->choice;
    ptrdiff_t size = (ptrdiff_t)from->element_size, span = 0;
    for (int i = 0; i < from->rank; i++)
        if (from->dimensions[i].extent != 1)
            span = common_divisor(from->dimensions[i].byte_stride, span);
    if (span == 0 || (size > 0 && span % size == 0))
        span = size > 0 ? size : 1;
    *to = (struct choice){from->address, 0, from->element_size, 0, from->rank, ASSUMED_TYPE, 0, span};
    for (int i = 0; i < from->rank; i++) {
        to->dimensions[i].stride = from->dimensions[i].byte_stride / span;
        to->dimensions[i].lower = 1;
        to->dimensions[i].upper = from->dimensions[i].extent;
        to->offset -= to->dimensions[i].stride;
    }
    return to;
}
