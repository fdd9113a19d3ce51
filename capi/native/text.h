/* Formatting that is safe in a signal handler. What does not fit is dropped. */
#ifndef GOMPI_TEXT_H
#define GOMPI_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* The bytes always end with a zero. */
struct text {
    char *bytes;
    size_t room, length;
};

#define TEXT_IN(array) ((array)[0] = '\0', (struct text){(array), sizeof(array), 0})

static inline void put_byte(struct text *text, char byte)
{
    if (text->length + 1 < text->room) {
        text->bytes[text->length++] = byte;
        text->bytes[text->length] = '\0';
    }
}

static inline void put(struct text *text, const char *string)
{
    while (*string != '\0')
        put_byte(text, *string++);
}

static inline void put_number(struct text *text, uint64_t number, unsigned base)
{
    if (number >= base)
        put_number(text, number / base, base);
    put_byte(text, "0123456789abcdef"[number % base]);
}

#endif
