/* The rows that time GEMMs. */
#include "proto/formats/shapes.h"
#include "proto/formats/text_file.h"
#include "tools/bench/gemm_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (16 << 20)
#define TRAINING_STRIDE 8
#define TRAINING_MAX_FLOPS 50e9
#define CUBE(size) "\"shape\": {\"m\": " #size ", \"n\": " #size ", \"k\": " #size "}"
#define STORED_AS(dtype) "\"tensors\": {\"A\": \"" dtype "\", \"B\": \"" dtype "\", \"C\": \"" dtype "\"}"

/* Keeps the header and every `stride`th row, from the first. The parser cannot choose: it merges repeated rows. */
static void thin_out(char *text, int stride)
{
    char *to = text;
    int row = -1;
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        bool is_row = !strchr("#\r\n", *line);
        length += line[length] == '\n';
        if (is_row && (row < 0 || row % stride == 0))
            to = (char *)memmove(to, line, length) + length;
        row += is_row;
        line += length;
    }
    *to = '\0';
}

static double size_of(const cJSON *problem, const char *name)
{
    return hone_json_number(hone_json_get(problem, "shape"), name, 0);
}

/* The file's problems that are `wanted`, for the caller to delete. On failure, returns NULL. */
static cJSON *read_problems(const char *path, int stride, bool (*wanted)(const cJSON *problem), struct hone_error *err)
{
    static const char *const names[] = { "m", "n", "k", "A", "B", "C" };
    struct hone_variables variables = { 0 };
    struct hone_shapes shapes;
    char *text = hone_text_file_read(path, MAX_FILE_BYTES, err);
    if (!text)
        return NULL;
    if (stride > 1)
        thin_out(text, stride);
    for (size_t i = 0; i < HONE_COUNT(names); i++)
        hone_variables_add(&variables, names[i], i < 3 ? HONE_VARIABLE_SIZE : HONE_VARIABLE_TENSOR);
    cJSON *nothing_fixed = cJSON_CreateObject();
    enum hone_status status = hone_shapes_parse(text, path, &variables, nothing_fixed, &shapes, err);
    cJSON_Delete(nothing_fixed);
    free(text);
    if (status != HONE_OK)
        return NULL;
    for (int i = cJSON_GetArraySize(shapes.problems) - 1; i >= 0; i--)
        if (!wanted(cJSON_GetArrayItem(shapes.problems, i)))
            cJSON_DeleteItemFromArray(shapes.problems, i);
    return shapes.problems;
}

static bool has_columns(const cJSON *problem)
{
    return size_of(problem, "n") > 1;
}

static bool is_matrix_vector(const cJSON *problem)
{
    return !has_columns(problem);
}

static bool is_short(const cJSON *problem)
{
    return 2 * size_of(problem, "m") * size_of(problem, "n") * size_of(problem, "k") < TRAINING_MAX_FLOPS;
}

static enum hone_status tune_listed(struct bench *bench, const char *problems, cJSON *answers, struct hone_error *err)
{
    return tune(bench, (struct job){ "gemm", cJSON_Parse(problems), .seconds = bench->seconds }, answers, err);
}

/* Judges the geometric mean, and the lowest too if that has a target. */
static enum hone_status judge_set(struct bench *bench, const cJSON *answers, const char *name, double least_bytes,
                                  double mean_target, double least_target, struct hone_error *err)
{
    struct standing standing;
    const struct lead *lead = &standing.over[OPENBLAS];
    HONE_TRY(gemm_table(bench, answers, (struct table_rules){ .least_bytes = least_bytes }, &standing, err));
    if (lead->count > 0)
        judge(bench, lead_mean(lead), mean_target, "%s, over OpenBLAS: geometric mean of %d", name, lead->count);
    if (lead->count > 0 && least_target > 0)
        judge(bench, lead->least, least_target, "%s, over OpenBLAS: the lowest", name);
    return HONE_OK;
}

enum hone_status row_cubes(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    struct standing standing;
    HONE_TRY(tune_listed(bench, "[{" CUBE(1024) "}, {" CUBE(2048) "}]", answers, err));
    return gemm_table(bench, answers, (struct table_rules){ .target = 1 }, &standing, err);
}

enum hone_status row_matrices(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    struct job job = { "gemm", read_problems(bench->shapes, 1, has_columns, err), bench->seconds, .footprint = true };
    HONE_TRY(job.problems ? tune(bench, job, answers, err) : hone_failure(err));
    return judge_set(bench, answers, "Shapes with n > 1", 0, 1.1, 0.9, err);
}

enum hone_status row_vectors(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    struct job job = { "gemm", read_problems(bench->shapes, 1, is_matrix_vector, err), .seconds = bench->seconds };
    HONE_TRY(job.problems ? tune(bench, job, answers, err) : hone_failure(err));
    return judge_set(bench, answers, "Matrix-vector shapes with A over 1 MB", 1e6, 0.95, 0.95, err);
}

enum hone_status row_training(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    if (!bench->training) {
        puts("Skipped: TRAINING names no file");
        return HONE_OK;
    }
    cJSON *problems = read_problems(bench->training, TRAINING_STRIDE, is_short, err);
    enum hone_status status = problems ? HONE_OK : hone_failure(err);
    while (status == HONE_OK && problems->child) {
        struct job job = { "gemm", cJSON_CreateArray(), .seconds = bench->seconds };
        cJSON_AddItemToArray(job.problems, cJSON_DetachItemFromArray(problems, 0));
        status = tune(bench, job, answers, err);
    }
    cJSON_Delete(problems);
    return status == HONE_OK ? judge_set(bench, answers, "Training shapes", 0, 1, 0, err) : status;
}

enum hone_status row_gelu(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    static const char problem[] = "[{" CUBE(1024) ", \"tensors\": {\"bias\": \"fp32:row_vector\"},"
                                                  " \"attributes\": {\"epilogue\": \"C = gelu(acc + bias)\"}}]";
    struct standing standing;
    HONE_TRY(tune_listed(bench, problem, answers, err));
    return gemm_table(bench, answers, (struct table_rules){ .target = 1.1 }, &standing, err);
}

enum { STORAGES = 3 };

static enum hone_status race_storages(struct bench *bench, const cJSON *answers, struct ring rings[STORAGES],
                                      struct hone_error *err)
{
    struct entrant entrants[STORAGES];
    for (int i = 0; i < STORAGES; i++) {
        rings[i].rig = &bench->rig;
        entrants[i] = (struct entrant){ .who = &hone_contestant, .ring = &rings[i] };
        HONE_TRY(ring_load_gemm(&rings[i], cJSON_GetArrayItem(answers, i), err));
    }
    HONE_TRY(race(entrants, STORAGES, 2 * ROUNDS, err));
    puts("\n| A, B and C | hone | GFLOP/s | Over fp32 |\n|---|---|---|---|");
    for (int i = 0; i < STORAGES; i++) {
        const struct product *p = &rings[i].product;
        const char *dtype = hone_dtypes[p->a->dtype].name;
        struct hone_interval lead = race_lead(&entrants[i], &entrants[0]);
        printf("| %s | %s | %.1f | %.2f (%.2f to %.2f) |\n", dtype, race_time_text(&entrants[i]).text,
               2.0 * p->m * p->n * p->k / race_time(&entrants[i]), lead.median, lead.low, lead.high);
        if (i > 0)
            judge(bench, lead.median, 0.9, "%d × %d × %d stored in %s, over hone's fp32", p->m, p->n, p->k, dtype);
    }
    return HONE_OK;
}

enum hone_status row_halves(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    static const char problems[] =
        "[{" CUBE(1024) "}, {" CUBE(1024) ", " STORED_AS("fp16") "}, {" CUBE(1024) ", " STORED_AS("bf16") "}]";
    struct ring rings[STORAGES] = { 0 };
    HONE_TRY(tune_listed(bench, problems, answers, err));
    enum hone_status status = race_storages(bench, answers, rings, err);
    for (int i = 0; i < STORAGES; i++)
        ring_empty(&rings[i]);
    return status;
}

enum hone_status row_large(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    static const char problems[] =
        "[{" CUBE(4096) "}, {" CUBE(4096) ", " STORED_AS("fp16") "}, {" CUBE(4096) ", " STORED_AS("bf16") "}]";
    struct standing standing;
    HONE_TRY(tune_listed(bench, problems, answers, err));
    return gemm_table(bench, answers, (struct table_rules){ 0 }, &standing, err);
}
