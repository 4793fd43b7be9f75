/* bench-fidelity FILE: the simulator's times beside the published ones in a CSV file, with the chips as shipped and
 * with their fitted constants found again without each row's own set. */
#include "backends/sim/timing.h"
#include "core/clock.h"
#include "core/stats.h"
#include "tools/bench/published.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A fit starts from round guesses and not from the shipped values, which have seen every set. A faint pull towards
 * the guess settles a constant that the remaining sets say nothing about. */
#define PULL 0.003
static const struct constant {
    const char *name;
    size_t offset;
    double guess;
} constants[] = {
    { "launch_ns", offsetof(struct hone_chip, launch_ns), 5000 },
    { "mixed_launch_ns", offsetof(struct hone_chip, mixed_launch_ns), 3000 },
    { "miss_ns", offsetof(struct hone_chip, miss_ns), 300 },
    { "page_ns", offsetof(struct hone_chip, page_ns), 1 },
    { "run_cycles", offsetof(struct hone_chip, run_cycles), 1 },
};

struct fit {
    double values[HONE_COUNT(constants)];
};

static struct published_table table;
static const struct published *const rows = table.gemms;

static void stop_unless(enum hone_status status, const struct hone_error *err)
{
    if (status != HONE_OK) {
        fprintf(stderr, "bench-fidelity: %s\n", err->message);
        exit(1);
    }
}

/* With the chip's own constants if `fit` is NULL. */
static struct hone_timing simulate(struct published row, const struct fit *fit)
{
    struct hone_sim_kernel kernel;
    struct hone_error err;
    for (size_t i = 0; fit && i < HONE_COUNT(constants); i++)
        memcpy((char *)&row.chip + constants[i].offset, &fit->values[i], sizeof(double));
    stop_unless(hone_sim_resolve(&row.chip, row.native, &row.gemm, row.tiling, &kernel, &err), &err);
    return hone_sim_time(&kernel);
}

static double error_of(const struct published *row, const struct fit *fit)
{
    return simulate(*row, fit).ns / 1e3 / row->us - 1;
}

static double loss(const struct fit *fit, const char *left_out)
{
    double sum = 0;
    for (size_t i = 0; i < HONE_COUNT(constants); i++)
        sum += PULL * pow(log(fit->values[i] / constants[i].guess), 2);
    for (size_t i = 0; i < table.gemm_count; i++)
        if (strcmp(rows[i].set, left_out) != 0)
            sum += pow(log1p(error_of(&rows[i], fit)), 2);
    return sum;
}

/* Least squares of the logarithms, by scaling one constant at a time in ever smaller steps. */
static struct fit fit_without(const char *left_out)
{
    struct fit best;
    for (size_t i = 0; i < HONE_COUNT(constants); i++)
        best.values[i] = constants[i].guess;
    double least = loss(&best, left_out), step = 0.32;
    while (step > 0.015) {
        double before = least;
        for (size_t move = 0; move < 2 * HONE_COUNT(constants); move++) {
            struct fit tried = best;
            tried.values[move / 2] *= exp(move % 2 ? -step : step);
            double found = loss(&tried, left_out);
            if (found < least) {
                least = found;
                best = tried;
            }
        }
        if (least == before)
            step /= 2;
    }
    printf("%-12s", left_out[0] ? left_out : "none");
    for (size_t i = 0; i < HONE_COUNT(constants); i++)
        printf(" %15.4g", best.values[i]);
    putchar('\n');
    return best;
}

/* Each row's error under constants that never saw its set. */
static void hold_out(double *errors)
{
    printf("%-12s", "set left out");
    for (size_t i = 0; i < HONE_COUNT(constants); i++)
        printf(" %15s", constants[i].name);
    putchar('\n');
    struct fit fit = fit_without("");
    for (size_t i = 0; i < table.gemm_count; i++) {
        if (i == 0 || strcmp(rows[i].set, rows[i - 1].set) != 0)
            fit = fit_without(rows[i].set);
        errors[i] = error_of(&rows[i], &fit);
    }
}

static void print_rows(const double *errors, const double *held_out)
{
    printf("\n%-4s %-10s %-6s %-17s %-21s %10s %10s %7s %9s  %s\n", "set", "kernel", "chip", "shape",
           "tile, l0_k, swizzle", "real us", "model us", "error", "held out", "bottleneck");
    for (size_t i = 0; i < table.gemm_count; i++) {
        const struct published *row = &rows[i];
        char shape[64], tile[128];
        snprintf(shape, sizeof shape, "%zux%zux%zu", row->gemm.m, row->gemm.n, row->gemm.k);
        snprintf(tile, sizeof tile, "%zux%zux%zu %zu %zux%zu", row->tiling.l1_m, row->tiling.l1_n, row->tiling.l1_k,
                 row->tiling.l0_k, row->tiling.swizzle_offset, row->tiling.swizzle_dir);
        printf("%-4s %-10s %-6s %-17s %-21s %10.2f %10.2f %+6.1f%% %+8.1f%%  %s%s\n", row->set, row->native,
               row->chip.name, shape, tile, row->us, row->us * (1 + errors[i]), 100 * errors[i], 100 * held_out[i],
               hone_pipe_names[simulate(*row, NULL).bottleneck], row->scored ? "" : " (not scored)");
    }
}

static void print_spread(const char *title, double *sizes, size_t count)
{
    qsort(sizes, count, sizeof *sizes, hone_ascending);
    printf("%-34s median error %.1f%% and worst %.1f%% of %zu rows", title,
           (sizes[count / 2] + sizes[(count - 1) / 2]) / 2, sizes[count - 1], count);
}

/* None of these rows is in the fit. */
static void print_sums(void)
{
    double sizes[MOST_PUBLISHED];
    if (!table.sum_count)
        return;
    printf("\n%-4s %-10s %-6s %-17s %-21s %10s %10s %7s  %s\n", "set", "kernel", "chip", "shape", "ub_tile, buffers",
           "real us", "model us", "error", "bottleneck");
    for (size_t i = 0; i < table.sum_count; i++) {
        const struct published_sum *sum = &table.sums[i];
        struct hone_sim_kernel kernel;
        struct hone_error err;
        char shape[64], tile[64];
        stop_unless(published_sum_resolve(sum, &kernel, &err), &err);
        struct hone_timing timing = hone_sim_time(&kernel);
        double error = 100 * (timing.ns / 1e3 / sum->us - 1);
        hone_sim_kernel_clear(&kernel);
        sizes[i] = fabs(error);
        snprintf(shape, sizeof shape, "%zux%zu", sum->rows, sum->cols);
        snprintf(tile, sizeof tile, "%zu %zu", sum->config.ub_tile, sum->config.buffers);
        printf("%-4s %-10s %-6s %-17s %-21s %10.2f %10.2f %+6.1f%%  %s\n", sum->set, "add", sum->chip.name, shape, tile,
               sum->us, timing.ns / 1e3, error, hone_pipe_names[timing.bottleneck]);
    }
    print_spread("Element-wise add:", sizes, table.sum_count);
    puts("\n");
}

/* Neighbouring rows of sets A and B that time one problem in two ways. */
static bool starts_pair(size_t i)
{
    if (i + 1 == table.gemm_count || strcmp(rows[i].set, rows[i + 1].set) != 0 ||
        (strcmp(rows[i].set, "A") != 0 && strcmp(rows[i].set, "B") != 0))
        return false;
    const struct hone_gemm *a = &rows[i].gemm, *b = &rows[i + 1].gemm;
    return a->m == b->m && a->n == b->n && a->k == b->k && a->b.tensor.layout == b->b.tensor.layout;
}

static void print_score(const char *title, const double *errors)
{
    double sizes[MOST_PUBLISHED] = { 0 };
    size_t count = 0, pairs = 0, right = 0;
    for (size_t i = 0; i < table.gemm_count; i++) {
        if (rows[i].scored)
            sizes[count++] = 100 * fabs(errors[i]);
        if (!starts_pair(i))
            continue;
        double gap = rows[i].us * (1 + errors[i]) - rows[i + 1].us * (1 + errors[i + 1]);
        pairs++;
        right += gap * (rows[i].us - rows[i + 1].us) > 0;
    }
    if (!count)
        return;
    print_spread(title, sizes, count);
    printf("; %zu of %zu pairs ranked as measured\n", right, pairs);
}

/* The least of a few runs, since the work is always the same. */
static void print_speed(size_t m, size_t n, size_t k, struct hone_tiling tiling)
{
    struct hone_error err;
    struct hone_tensor half = { HONE_FP16, HONE_ROW };
    struct published row = { .native = "basic", .tiling = tiling };
    double least = INFINITY;
    row.gemm = (struct hone_gemm){ HONE_GEMM_BASIC, m, n, k, { half, m, k }, { half, k, n }, { half, m, n },
                                   .group_count = 1 };
    for (int round = 0; round < 5 && hone_chip_load("910b2", &row.chip, &err) == HONE_OK; round++) {
        double start = hone_now();
        simulate(row, NULL);
        least = fmin(least, hone_now() - start);
    }
    printf("One timing of %zux%zux%zu in tiles of %zux%zux%zu takes %s\n", m, n, k, tiling.l1_m, tiling.l1_n,
           tiling.l1_k, hone_format_ns(least * 1e9).text);
}

int main(int argc, char **argv)
{
    static double errors[MOST_PUBLISHED], held_out[MOST_PUBLISHED], fixed_swizzle[MOST_PUBLISHED];
    struct hone_error err = { HONE_INVALID, "usage: bench-fidelity FILE" };
    stop_unless(argc == 2 ? published_read(argv[1], &table, &err) : HONE_INVALID, &err);
    for (size_t i = 0; i < table.gemm_count; i++) {
        struct published row = rows[i];
        errors[i] = error_of(&row, NULL);
        row.tiling.swizzle_dir *= row.swizzle_given;
        fixed_swizzle[i] = error_of(&row, NULL);
    }
    hold_out(held_out);
    print_rows(errors, held_out);
    putchar('\n');
    print_score("As shipped:", errors);
    print_score("With 3x0 where none is published:", fixed_swizzle);
    print_score("Each set left out of the fit:", held_out);
    print_sums();
    print_speed(8192, 8192, 8192, (struct hone_tiling){ 128, 256, 256, 64, 3, 0 });
    print_speed(256, 512, 1024, (struct hone_tiling){ 32, 128, 128, 32, 3, 0 });
    print_speed(65000, 65000, 65000, (struct hone_tiling){ 16, 16, 4096, 16, 3, 0 });
    return 0;
}
