/* bench-gemm SHAPES TIME: tunes 1024^3 and the shapes through the daemon, then times the winners beside their peers. */
#include "client/launch.h"
#include "core/clock.h"
#include "proto/formats/shapes.h"
#include "tools/bench/contestants.h"
#include "tools/bench/footprint.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define ROUNDS 7
#define TURN_SECONDS 0.15
#define SPIN_DOWN_SECONDS 0.25 /* OpenBLAS's threads spin for a while after a call */
#define SLOW_PEER_SECONDS 3    /* after this much, a slow contestant sits the remaining rounds out */

struct mean {
    double logs, least;
    int count;
};

static void add_ratio(struct mean *mean, double ratio)
{
    mean->logs += log(ratio);
    mean->least = mean->count++ ? fmin(mean->least, ratio) : ratio;
}

static void print_mean(const char *title, const struct mean *mean)
{
    if (mean->count)
        printf("%s: %.2fx OpenBLAS (geometric mean of %d; the lowest is %.2fx)\n", title, exp(mean->logs / mean->count),
               mean->count, mean->least);
}

/* Median seconds per call. The contestants take turns, so that drift hits them alike. */
static enum hone_status race(struct ring *ring, double seconds[CONTESTANT_COUNT], struct hone_error *err)
{
    struct hone_samples samples[CONTESTANT_COUNT] = { 0 };
    double spent[CONTESTANT_COUNT] = { 0 };
    for (int round = 0; round < ROUNDS; round++) {
        for (enum contestant who = 0; who < CONTESTANT_COUNT; who++) {
            double start = hone_now(), each;
            if (!ring_admits(ring, who) || (who == CLBLAST && spent[who] > SLOW_PEER_SECONDS))
                continue;
            for (long calls = 1;; calls *= 4) { /* warms up, and finds how many calls fill a turn */
                HONE_TRY(ring_time(ring, who, calls, &each, err));
                if (each * (double)calls > TURN_SECONDS / 8)
                    break;
            }
            HONE_TRY(ring_time(ring, who, (long)ceil(TURN_SECONDS / each), &each, err));
            samples[who].ns[samples[who].count++] = each * 1e9;
            spent[who] += hone_now() - start;
            if (who == SGEMM || who == SGEMV)
                hone_sleep(SPIN_DOWN_SECONDS);
        }
    }
    for (enum contestant who = 0; who < CONTESTANT_COUNT; who++)
        seconds[who] = samples[who].count ? hone_median(&samples[who]) * 1e-9 : INFINITY;
    return HONE_OK;
}

static enum hone_status compare(struct ring *ring, const cJSON *results, struct hone_error *err)
{
    struct mean matrices = { 0 }, vectors = { 0 };
    const cJSON *answer;
    printf("\n| m x n x k | Winner | hone | GFLOP/s | OpenBLAS | CLBlast | vs OpenBLAS | vs CLBlast | Empty launch |\n"
           "|---|---|---|---|---|---|---|---|---|\n");
    cJSON_ArrayForEach (answer, results) {
        double seconds[CONTESTANT_COUNT];
        HONE_TRY(ring_load(ring, answer, err));
        HONE_TRY(race(ring, seconds, err));
        double blas = fmin(seconds[SGEMM], seconds[SGEMV]), ratio = blas / seconds[HONE];
        printf("| %d x %d x %d | %s | %s | %.1f | %s%s | %s | %.2f | %.1f | %s |\n", ring->m, ring->n, ring->k,
               ring->plan.op->name, hone_format_ns(seconds[HONE] * 1e9).text,
               2e-9 * ring->m * ring->n * ring->k / seconds[HONE], hone_format_ns(blas * 1e9).text,
               seconds[SGEMV] < seconds[SGEMM] ? " (sgemv)" : "", hone_format_ns(seconds[CLBLAST] * 1e9).text, ratio,
               seconds[CLBLAST] / seconds[HONE], hone_format_ns(seconds[EMPTY_LAUNCH] * 1e9).text);
        if (answer != results->child && (ring->n > 1 || ring->plan.args[0].bytes > 1000000))
            add_ratio(ring->n > 1 ? &matrices : &vectors, ratio);
        ring_unload(ring);
    }
    putchar('\n');
    print_mean("The file's shapes with n > 1", &matrices);
    print_mean("Its matrix-vector shapes with A over 1 MB", &vectors);
    return HONE_OK;
}

static enum hone_status make_job(const char *path, const char *time, cJSON *params, struct hone_error *err)
{
    static const char *const names[] = { "m", "n", "k", "A", "B", "C" };
    struct hone_variables variables = { 0 };
    struct hone_shapes shapes;
    for (size_t i = 0; i < HONE_COUNT(names); i++)
        hone_variables_add(&variables, names[i], i < 3 ? HONE_VARIABLE_SIZE : HONE_VARIABLE_TENSOR);
    cJSON *nothing_fixed = cJSON_CreateObject();
    enum hone_status status = hone_shapes_read(path, &variables, nothing_fixed, &shapes, err);
    cJSON_Delete(nothing_fixed);
    HONE_TRY(status);
    cJSON_InsertItemInArray(shapes.problems, 0, cJSON_Parse("{\"shape\": {\"m\": 1024, \"n\": 1024, \"k\": 1024}}"));
    cJSON_AddStringToObject(params, "op", "gemm");
    cJSON_AddStringToObject(params, "time", time);
    hone_json_put(params, "problems", shapes.problems);
    return HONE_OK;
}

/* Leaves no daemon behind to share the cores. */
static enum hone_status tune(const char *path, const char *time, cJSON **report, struct hone_error *err)
{
    struct hone_remote remote = { 0 };
    struct hone_error ignored;
    cJSON *params = cJSON_CreateObject(), *job = NULL, *status = NULL, *stopped = NULL;
    printf("Tuning for %s\n", time);
    bool done = make_job(path, time, params, err) == HONE_OK && hone_remote_open_or_launch(&remote, err) == HONE_OK &&
                hone_remote_call(&remote, "submit", params, &job, err) == HONE_OK &&
                hone_remote_call(&remote, "watch", job, report, err) == HONE_OK &&
                hone_remote_call(&remote, "status", NULL, &status, err) == HONE_OK &&
                print_footprint((pid_t)hone_json_number(status, "pid", 0), err) == HONE_OK;
    if (remote.open)
        hone_remote_call(&remote, "stop", NULL, &stopped, &ignored);
    hone_remote_close(&remote);
    cJSON_Delete(stopped);
    cJSON_Delete(status);
    cJSON_Delete(job);
    cJSON_Delete(params);
    return done ? HONE_OK : hone_failure(err);
}

/* OpenBLAS takes its oldest kernels for a CPU that it does not know, and beating those would mean nothing. */
static enum hone_status introduce_openblas(struct hone_error *err)
{
    static const char *const generic[] = { "Prescott", "Katmai", "Unknown", "generic", "armv8", "ARMV8" };
    const char *core = openblas_get_corename();
    printf("%s\nOpenBLAS chose its %s kernels, on %d threads\n", openblas_get_config(), core,
           openblas_get_num_threads());
    if (hone_name_index(core, generic, HONE_COUNT(generic)) >= 0)
        return hone_fail(err, HONE_UNSUPPORTED, "those are a generic fallback; set OPENBLAS_CORETYPE for this CPU");
    return HONE_OK;
}

static enum hone_status run(const char *path, const char *time, cJSON **report, struct hone_error *err)
{
    static struct ring ring;
    HONE_TRY(introduce_openblas(err));
    HONE_TRY(tune(path, time, report, err));
    const cJSON *results = hone_json_get(*report, "results");
    hone_driver_pin_threads();
    HONE_TRY(ring_open(&ring, hone_json_text(cJSON_GetArrayItem(results, 0), "device", ""), err));
    printf("%s, %d compute units; %s\n", ring.device.name, (int)ring.device.compute_units, ring.device.fingerprint);
    return compare(&ring, results, err);
}

int main(int argc, char **argv)
{
    struct hone_error err = { HONE_INVALID, "usage: bench-gemm SHAPES.csv TUNING_TIME" };
    cJSON *report = NULL;
    setlinebuf(stdout);
    bool done = argc == 3 && run(argv[1], argv[2], &report, &err) == HONE_OK;
    if (!done)
        fprintf(stderr, "bench-gemm: %s\n", err.message);
    cJSON_Delete(report);
    return !done;
}
