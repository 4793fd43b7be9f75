/* bench-budget SHORT.json LONG.json: times the winners of two runs of `hone tune gemm --json` against each other. */
#include "proto/formats/text_file.h"
#include "tools/bench/contestants.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 15
#define TURN_SECONDS 0.1
#define MOST_BYTES (64 << 20)

enum { SHORT, LONG, RUNS };

/* The short run's speed over the long one's, by the median of rounds in which each has a turn. */
static enum hone_status duel(struct ring rings[RUNS], double seconds[RUNS], double *share, struct hone_error *err)
{
    struct hone_samples samples[RUNS] = { 0 };
    double each;
    HONE_TRY(ring_time(&rings[LONG], HONE, 3, &each, err));
    long calls = (long)ceil(TURN_SECONDS / each);
    for (int turn = 0; turn < ROUNDS * RUNS; turn++) {
        int run = (turn + turn / RUNS) % RUNS;
        HONE_TRY(ring_time(&rings[run], HONE, 1 + calls / 8, &each, err));
        HONE_TRY(ring_time(&rings[run], HONE, calls, &each, err));
        samples[run].ns[samples[run].count++] = each * 1e9;
    }
    for (int run = 0; run < RUNS; run++)
        seconds[run] = hone_median(&samples[run]) * 1e-9;
    *share = hone_ratio_interval(&samples[LONG], &samples[SHORT]).median;
    return HONE_OK;
}

static enum hone_status compare(cJSON *const reports[RUNS], struct hone_error *err)
{
    static struct ring rings[RUNS];
    const cJSON *results[RUNS] = { hone_json_get(reports[SHORT], "results"), hone_json_get(reports[LONG], "results") };
    int count = cJSON_GetArraySize(results[SHORT]);
    double logs = 0;
    if (count == 0 || count != cJSON_GetArraySize(results[LONG]))
        return hone_fail(err, HONE_INVALID, "the files are not results for the same shapes");
    hone_driver_pin_threads();
    HONE_TRY(ring_open(&rings[SHORT], hone_json_text(results[SHORT]->child, "device", ""), err));
    rings[LONG] = rings[SHORT];
    puts("| m x n x k | Short run | Long run | Share of its speed |\n|---|---|---|---|");
    for (int i = 0; i < count; i++) {
        double seconds[RUNS], share;
        for (int run = 0; run < RUNS; run++)
            HONE_TRY(ring_load(&rings[run], cJSON_GetArrayItem(results[run], i), err));
        if (rings[SHORT].m != rings[LONG].m || rings[SHORT].n != rings[LONG].n || rings[SHORT].k != rings[LONG].k)
            return hone_fail(err, HONE_INVALID, "the files differ in their shape number %d", i + 1);
        HONE_TRY(duel(rings, seconds, &share, err));
        printf("| %d x %d x %d | %s | %s | %.3f |\n", rings->m, rings->n, rings->k,
               hone_format_ns(seconds[SHORT] * 1e9).text, hone_format_ns(seconds[LONG] * 1e9).text, share);
        logs += log(share);
        for (int run = 0; run < RUNS; run++)
            ring_unload(&rings[run]);
    }
    printf("\nThe short run's winners reach %.3f of the long one's speed (geometric mean)\n", exp(logs / count));
    return HONE_OK;
}

static cJSON *read_report(const char *path, struct hone_error *err)
{
    char *text = hone_text_file_read(path, MOST_BYTES, err);
    cJSON *report = text ? cJSON_Parse(text) : NULL;
    if (text && !report)
        hone_error_set(err, HONE_INVALID, "%s is not JSON", path);
    free(text);
    return report;
}

int main(int argc, char **argv)
{
    struct hone_error err = { HONE_INVALID, "usage: bench-budget SHORT.json LONG.json" };
    cJSON *reports[RUNS] = { NULL };
    setlinebuf(stdout);
    bool done = argc == 3 && (reports[SHORT] = read_report(argv[1], &err)) &&
                (reports[LONG] = read_report(argv[2], &err)) && compare(reports, &err) == HONE_OK;
    if (!done)
        fprintf(stderr, "bench-budget: %s\n", err.message);
    cJSON_Delete(reports[SHORT]);
    cJSON_Delete(reports[LONG]);
    return !done;
}
