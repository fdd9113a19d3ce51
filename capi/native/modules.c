/* This reads the kernel's map, since the dynamic loader's list is behind a lock. */
#define _GNU_SOURCE
#include "modules.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct reader {
    int descriptor, at, length;
    char buffer[512];
};

/* Past the end there are only newlines, and length is not positive. */
static char next(struct reader *r)
{
    if (r->at >= r->length) {
        r->at = 0;
        if ((r->length = (int)read(r->descriptor, r->buffer, sizeof r->buffer)) <= 0)
            return '\n';
    }
    return r->buffer[r->at++];
}

/* Takes the character after the number too. */
static uintptr_t next_hex(struct reader *r)
{
    for (uintptr_t number = 0;;) {
        char c = next(r);
        if ((c < '0' || c > '9') && (c < 'a' || c > 'f'))
            return number;
        number = number << 4 | (uintptr_t)(c <= '9' ? c - '0' : c - 'a' + 10);
    }
}

struct mapping {
    uintptr_t start, end, offset, inode;
    bool readable;
};

static struct mapping next_mapping(struct reader *r, struct text path)
{
    struct mapping m;
    m.start = next_hex(r);
    m.end = next_hex(r);
    m.readable = next(r) == 'r';
    for (int i = 0; i < 4; i++)
        next(r);
    m.offset = next_hex(r);
    next_hex(r); /* the device's two numbers */
    next_hex(r);
    m.inode = next_hex(r); /* it is decimal, but only gets compared */
    for (char c; (c = next(r)) != '\n';) {
        if (path.length > 0 || c == '/')
            put_byte(&path, c);
        if (path.length >= 4 && strcmp(path.bytes + path.length - 4, "\\012") == 0) {
            path.length -= 4;
            put_byte(&path, '\n');
        }
    }
    return m;
}

static uintptr_t linked_at(struct mapping head)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)head.start;
    uintptr_t size = head.end - head.start;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_phoff > size || file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) > size)
        return 0;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(head.start + file->e_phoff);
    for (int i = 0; i < file->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            return segments[i].p_vaddr - segments[i].p_offset;
    return 0;
}

void gompi_find_module(struct gompi_module *module, uintptr_t address)
{
    if (module->start <= address && address < module->end)
        return;
    struct reader reader = {.descriptor = open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    struct mapping m, head = {0};
    do {
        m = next_mapping(&reader, TEXT_IN(module->path));
        if (m.offset == 0 && m.readable && module->path[0] != '\0')
            head = m;
    } while (reader.length > 0 && m.end <= address);
    close(reader.descriptor);
    if (m.start <= address && address < m.end && module->path[0] != '\0' && head.end != 0 && m.inode == head.inode) {
        module->start = m.start;
        module->end = m.end;
        module->bias = head.start - linked_at(head);
    } else {
        module->start = module->end = module->bias = 0;
        module->path[0] = '\0';
    }
}

void gompi_put_frame(struct text *text, const struct gompi_module *module, uintptr_t address)
{
    if (module->path[0] != '\0') {
        for (const char *c = strrchr(module->path, '/') + 1; *c != '\0'; c++)
            put_byte(text, (unsigned char)*c < ' ' ? '?' : *c);
        put(text, "+");
    }
    put(text, "0x");
    put_number(text, address - module->bias, 16);
}

void gompi_encode_frame(struct text *text, const struct gompi_module *module, uintptr_t address)
{
    for (const unsigned char *c = (const unsigned char *)module->path; *c != '\0'; c++) {
        if (*c > ' ' && *c != '%' && *c <= '~') {
            put_byte(text, (char)*c);
            continue;
        }
        put(text, *c < 16 ? "%0" : "%");
        put_number(text, *c, 16);
    }
    put(text, "+0x");
    put_number(text, address - module->bias, 16);
}
