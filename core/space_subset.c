#include "core/space_subset.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t shared_prefix(const uint32_t *a, const uint32_t *b, size_t width)
{
    size_t p = 0;
    while (p < width && a[p] == b[p])
        p++;
    return p;
}

int hone_subset_order(const uint32_t *a, const uint32_t *b, size_t width)
{
    size_t p = shared_prefix(a, b, width);
    return p == width ? 0 : a[p] < b[p] ? -1 : 1;
}

/* Reads the positions that a row states, and steps over the space after them. Returns how many, or 0 for nonsense. */
static size_t read_positions(const char **text, uint32_t *positions, size_t most)
{
    for (size_t count = 0; count < most && isdigit((unsigned char)**text);) {
        char *end;
        unsigned long long position = strtoull(*text, &end, 10);
        positions[count++] = position < UINT32_MAX ? (uint32_t)position : UINT32_MAX;
        *text = end + (*end != '\0');
        if (*end != ',')
            return *end == ' ' || *end == '\0' ? count : 0;
    }
    return 0;
}

static enum hone_status read_row(const char **text, const struct hone_param *params, struct hone_subset subset,
                                 size_t index, struct hone_error *err)
{
    uint32_t stated[HONE_MAX_PARAMS], *row = hone_subset_row(subset, index);
    const uint32_t *previous = index ? row - subset.width : NULL;
    size_t count = read_positions(text, stated, subset.width), shared = subset.width - count;
    if (count == 0 || (shared && !previous))
        return hone_fail(err, HONE_INVALID, "it needs %zu positions, joined by commas", subset.width);
    for (size_t p = 0; p < subset.width; p++) {
        row[p] = p < shared ? previous[p] : stated[p - shared];
        if (row[p] >= params[p].values.count)
            return hone_fail(err, HONE_INVALID, "%s has no value number %" PRIu32, params[p].name, row[p]);
    }
    if (previous && hone_subset_order(previous, row, subset.width) >= 0)
        return hone_fail(err, HONE_INVALID, "it must sort after the one before");
    return HONE_OK;
}

enum hone_status hone_subset_parse(struct hone_region *region, const char *text, const struct hone_param *params,
                                   size_t param_count, struct hone_subset *subset, struct hone_error *err)
{
    *subset = (struct hone_subset){ .count = 1, .width = param_count };
    for (const char *at = text; *at; at++)
        subset->count += *at == ' ';
    if (param_count == 0)
        return hone_fail(err, HONE_INVALID, "there are no parameters");
    if (subset->count > HONE_MAX_SUBSET_ROWS)
        return hone_fail(err, HONE_INVALID, "there are more than the limit of %d", HONE_MAX_SUBSET_ROWS);
    subset->rows = hone_region_alloc(region, subset->count * param_count, sizeof *subset->rows);
    if (!subset->rows)
        return hone_no_memory(err);
    for (size_t i = 0; i < subset->count; i++)
        HONE_TRY_IN(read_row(&text, params, *subset, i, err), err, "row %zu", i + 1);
    return HONE_OK;
}

char *hone_subset_format(struct hone_subset subset)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    for (size_t i = 0; i < subset.count; i++) {
        const uint32_t *row = hone_subset_row(subset, i);
        size_t first = i ? shared_prefix(row - subset.width, row, subset.width) : 0;
        for (size_t p = first; p < subset.width; p++)
            fprintf(out, "%s%" PRIu32, p > first ? "," : i ? " " : "", row[p]);
    }
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

int64_t hone_subset_find(struct hone_subset subset, const uint32_t *row)
{
    for (size_t low = 0, high = subset.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = hone_subset_order(row, hone_subset_row(subset, middle), subset.width);
        if (order == 0)
            return (int64_t)middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return -1;
}

int64_t hone_subset_locate(struct hone_subset subset, const struct hone_param *params, const struct hone_value *values)
{
    uint32_t row[HONE_MAX_PARAMS] = { 0 };
    for (size_t p = 0; p < subset.width; p++) {
        int64_t at = hone_values_find(params[p].values, values[p]);
        if (at < 0)
            return -1;
        row[p] = (uint32_t)at;
    }
    return hone_subset_find(subset, row);
}
