/* bench-space FILE: prints the number of valid configs of an operation or T1 file, and the median seconds that it takes
 * to read the file, build the space and write every config out in memory. space.py sets it beside Kernel Tuner. */
#include "core/space.h"
#include "core/clock.h"
#include "core/stats.h"
#include "proto/formats/operation_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 9

static enum hone_status write_out(struct hone_space *space, size_t *valid, struct hone_error *err)
{
    struct hone_space_size size = hone_space_size(space);
    size_t width = hone_space_operation(space)->param_count;
    if (!size.indexed)
        return hone_fail(err, HONE_UNSUPPORTED, "the space is too large to list");
    *valid = (size_t)size.valid;
    uint32_t *table = calloc(*valid + 1, width * sizeof *table);
    if (!table)
        return hone_no_memory(err);
    for (size_t i = 0; i < *valid; i++) {
        struct hone_config config;
        hone_space_pick(space, i, &config);
        memcpy(table + i * width, config.at, width * sizeof *table);
    }
    __asm__ volatile("" : : "r"(table) : "memory"); /* Keeps the unread table from being optimised away. */
    free(table);
    return HONE_OK;
}

static enum hone_status build(const char *path, size_t *valid, struct hone_error *err)
{
    struct hone_device_info device = { 0 };
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_operation *op = hone_operation_file_read_space(path, err);
    bool bound = op && hone_problem_parse(op, NULL, &problem, err) == HONE_OK &&
                 hone_bind(&binding, op, &problem, &device, err) == HONE_OK;
    struct hone_space *space = bound ? hone_space_new(&binding, HONE_WHOLE_SPACE, err) : NULL;
    enum hone_status status = space ? write_out(space, valid, err) : hone_failure(err);
    hone_space_free(space);
    hone_operation_free(op);
    return status;
}

int main(int argc, char **argv)
{
    struct hone_error err = { HONE_INVALID, "usage: bench-space FILE" };
    struct hone_samples samples = { 0 };
    size_t valid = 0;
    while (samples.count < ROUNDS) {
        double start = hone_now();
        if (argc != 2 || build(argv[1], &valid, &err) != HONE_OK) {
            fprintf(stderr, "bench-space: %s\n", err.message);
            return 1;
        }
        samples.ns[samples.count++] = (hone_now() - start) * 1e9;
    }
    printf("%zu %g\n", valid, hone_median(&samples) * 1e-9);
    return 0;
}
