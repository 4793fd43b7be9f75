/* tools/output.h: text for people. Logs and names come from kernels, drivers and files, so whatever is printed through
 * here has its control characters, other than newlines and tabs, replaced. */
#ifndef HONE_TOOLS_OUTPUT_H
#define HONE_TOOLS_OUTPUT_H

#include "core/json.h"
#include "core/region.h"

#include <stdio.h>

__attribute__((format(printf, 2, 3))) void cli_print(FILE *out, const char *fmt, ...);

/* A line "hone: …" on standard error, after whatever was printed so far. */
__attribute__((format(printf, 1, 2))) void cli_note(const char *fmt, ...);

/* One line on standard output. */
void cli_print_json(const cJSON *json);

#define CLI_MAX_COLUMNS 12

/* Aligned columns for standard output. Set `headings` and zero the rest. A heading that starts with > has its column
 * aligned to the right. A column with nothing in it is left out. */
struct cli_table {
    const char *headings[CLI_MAX_COLUMNS];
    char **cells;
    size_t count;
    bool incomplete;
    struct hone_region region;
};

/* Adds the next cell, row by row. */
__attribute__((format(printf, 2, 3))) void cli_cell(struct cli_table *table, const char *fmt, ...);

/* Prints the table, unless it has no rows, and empties it. */
void cli_table_flush(struct cli_table *table);

/* These give "-" where a figure is missing, which is 0 or less. */
struct hone_label cli_format_time(double ns);
struct hone_label cli_format_gflops(double flops, double ns);
struct hone_label cli_format_gain(double default_ns, double ns);

/* "45s", "3m05s", "2h10m" */
struct hone_label cli_format_seconds(double seconds);

/* "gemm/basic m=4 n=2 k=8 A=fp32:row …", from an answer, a trial or a problem. */
struct hone_pairs cli_format_problem(const cJSON *object);

/* "m=4 n=2 k=8 group_count=2": the same without the operation and tensors. */
struct hone_pairs cli_format_shape(const cJSON *object);

/* "alpha=2 epilogue='C = relu(acc)'": text with spaces is quoted, as on a command line. */
struct hone_pairs cli_format_attributes(const cJSON *object);

/* The busiest pipe of a simulated trial, or "". */
const char *cli_bottleneck(const cJSON *trial);

/* "packed MR=6 NV=2", from whatever has an operation and a config. */
struct hone_pairs cli_format_candidate(const cJSON *object);

/* "1 trial", "2 trials" */
struct hone_label cli_format_count(double count, const char *noun);

#endif
