#include "core/region.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hone_region_block {
    struct hone_region_block *next;
    max_align_t data[];
};

void *hone_region_alloc(struct hone_region *region, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(struct hone_region_block), &bytes))
        return NULL;
    struct hone_region_block *block = calloc(1, bytes);
    if (!block)
        return NULL;
    block->next = region->blocks;
    region->blocks = block;
    return block->data;
}

char *hone_region_text(struct hone_region *region, const char *text, size_t length)
{
    char *copy = hone_region_alloc(region, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *hone_region_format(struct hone_region *region, const char *fmt, ...)
{
    char *text;
    va_list args;
    va_start(args, fmt);
    int length = vasprintf(&text, fmt, args);
    va_end(args);
    if (length < 0)
        return NULL;
    char *copy = hone_region_text(region, text, (size_t)length);
    free(text);
    return copy;
}

void hone_region_clear(struct hone_region *region)
{
    while (region->blocks) {
        struct hone_region_block *next = region->blocks->next;
        free(region->blocks);
        region->blocks = next;
    }
}

bool hone_grow(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return true;
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, count ? 2 * count : 1, size);
    if (items)
        memcpy(array, &items, sizeof items);
    return items != NULL;
}
