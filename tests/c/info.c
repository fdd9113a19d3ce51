// Info objects.
// ranks: 1
#include "check.h"

static int keys_in(MPI_Info info) {
    int n;
    MPI_Info_get_nkeys(info, &n);
    return n;
}

int main(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1];
    int found, length;
    start();
    MPI_Info_create(&info);
    MPI_Info_set(info, "zebra", "old");
    MPI_Info_set(info, "ant", "a b=%s");
    MPI_Info_set(info, "zebra", "stripes");
    CHECK_EQ(keys_in(info), 2);
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "zebra");
    CHECK(keys_in(info) == 1 && keys_in(copy) == 2);
    MPI_Info_get_nthkey(info, 0, text);
    CHECK_TEXT(text, "ant");
    MPI_Info_get(info, "zebra", 20, text, &found);
    CHECK(!found);
    CHECK_TEXT(text, "ant");
    MPI_Info_free(&info);
    CHECK_EQ(info, MPI_INFO_NULL);

    MPI_Info_get_nthkey(copy, 0, text);
    CHECK_TEXT(text, "zebra");
    MPI_Info_get(copy, "ant", 20, text, &found);
    CHECK(found);
    CHECK_TEXT(text, "a b=%s");
    MPI_Info_get_valuelen(copy, "zebra", &length, &found);
    CHECK(found && length == 7);

    length = 4; // this length counts the terminator
    MPI_Info_get_string(copy, "zebra", &length, text, &found);
    CHECK(found && length == 8);
    CHECK_TEXT(text, "str");
    length = 0;
    MPI_Info_get_string(copy, "ant", &length, text, &found);
    CHECK(found && length == 7);
    CHECK_TEXT(text, "str");
    MPI_Info_free(&copy);
    return finish();
}
