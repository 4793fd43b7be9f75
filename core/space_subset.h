/* core/space_subset.h: a list of configs that an operation's space is restricted to.
 *
 * A row holds each parameter's position among its declared values. As text, rows are in ascending order with a space
 * between them, and each leaves out the leading positions that it shares with the one before: "0,0,0 2 1,0 1,0,0". */
#ifndef HONE_CORE_SPACE_SUBSET_H
#define HONE_CORE_SPACE_SUBSET_H

#include "core/param.h"

#define HONE_MAX_SUBSET_ROWS 1000000

/* Distinct rows in ascending order, the last position changing fastest. Without `rows`, nothing is restricted. */
struct hone_subset {
    uint32_t *rows;
    size_t count, width;
};

static inline uint32_t *hone_subset_row(struct hone_subset subset, size_t index)
{
    return subset.rows + index * subset.width;
}

int hone_subset_order(const uint32_t *a, const uint32_t *b, size_t width);

/* The rows live in `region`. */
enum hone_status hone_subset_parse(struct hone_region *region, const char *text, const struct hone_param *params,
                                   size_t param_count, struct hone_subset *subset, struct hone_error *err);

/* The caller frees the text. NULL when memory runs out. */
char *hone_subset_format(struct hone_subset subset);

/* The index of a row, or of the row that the parameters' `values` make; -1 if it is not listed. */
int64_t hone_subset_find(struct hone_subset subset, const uint32_t *row);
int64_t hone_subset_locate(struct hone_subset subset, const struct hone_param *params, const struct hone_value *values);

#endif
