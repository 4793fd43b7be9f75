/* core/region.h: allocations that live and die together. A zeroed region is empty. */
#ifndef HONE_CORE_REGION_H
#define HONE_CORE_REGION_H

#include <stdbool.h>
#include <stddef.h>

struct hone_region {
    struct hone_region_block *blocks;
};

/* Zeroed room for `count` items, or NULL when memory runs out. */
void *hone_region_alloc(struct hone_region *region, size_t count, size_t size);
char *hone_region_text(struct hone_region *region, const char *text, size_t length);
__attribute__((format(printf, 2, 3))) char *hone_region_format(struct hone_region *region, const char *fmt, ...);
void hone_region_clear(struct hone_region *region);

/* Makes room for item number `count` in the malloc'd array whose pointer is at `array`. The array must only ever
 * have grown through this function, one item at a time: its capacity is implied by `count`. False when memory runs
 * out, with the array intact. */
bool hone_grow(void *array, size_t count, size_t size);

#endif
