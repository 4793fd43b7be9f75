/* Times a config beside the canary, and again until a suspected change is confirmed or dropped. */
#include "daemon/nightly/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_ROUNDS 8
#define MOST_ROUNDS 48
#define READING_SECONDS 0.4
#define LARGEST_CANARY 2048
#define AGREEING 3 /* readings that make a change news */
#define DOUBTFUL 2 /* readings that leave it open */

int64_t hone_canary_size(double time_ns)
{
    return (int64_t)fmin(LARGEST_CANARY, fmax(1, round(time_ns / HONE_CANARY_UNIT_NS)));
}

/* Kernels on the host share its cores, caches and memory with everything else there. */
double hone_least_change(const struct hone_device_info *device)
{
    return strcmp(device->type, "cpu") == 0 || strcmp(device->backend, "command") == 0 ? 0.15 : 0.05;
}

enum hone_status hone_take_reading(struct hone_tuning *tuning, const struct hone_attempt *attempt, int64_t canary_size,
                                   struct hone_reading *reading, struct hone_outcome *outcome, struct hone_error *err)
{
    /* Simulated time costs nothing. */
    unsigned least = tuning->job->request.pool.device.simulated ? MOST_ROUNDS : LEAST_ROUNDS;
    struct hone_rounds rounds = { least, MOST_ROUNDS, READING_SECONDS, .canary = canary_size };
    struct hone_outcome outcomes[2];
    const struct hone_samples *own = &outcomes[0].samples, *canary = &outcomes[1].samples;
    HONE_TRY(hone_tuning_time(tuning, &attempt, 1, rounds, outcomes, err));
    if (outcomes[1].status != HONE_TRIAL_OK && !hone_tuning_halted(tuning)) { /* It may be the one at fault. */
        rounds.canary = 0;
        HONE_TRY(hone_tuning_time(tuning, &attempt, 1, rounds, outcomes, err));
    }
    *outcome = outcomes[0];
    *reading = (struct hone_reading){ .time = hone_median_interval(own) };
    if (canary->count > 0)
        *reading =
            (struct hone_reading){ reading->time, hone_ratio_interval(own, canary), hone_median(canary), canary_size };
    return HONE_OK;
}

static struct hone_interval read_interval(const cJSON *row, const char *low, const char *median, const char *high)
{
    return (struct hone_interval){ hone_json_number(row, low, 0), hone_json_number(row, median, 0),
                                   hone_json_number(row, high, 0) };
}

enum hone_status hone_checkup_recall(struct hone_checkup *checkup, struct hone_error *err)
{
    struct hone_job *job = checkup->tuning.job;
    const cJSON *row;
    checkup->readings =
        hone_store_readings(job->daemon->store, &job->place, checkup->binding.op->name, checkup->attempt.config, err);
    if (!checkup->readings)
        return hone_failure(err);
    checkup->past = calloc((size_t)cJSON_GetArraySize(checkup->readings) + 1, sizeof *checkup->past);
    if (!checkup->past)
        return hone_no_memory(err);
    cJSON_ArrayForEach (row, checkup->readings)
        checkup->past[checkup->past_count++] = (struct hone_observation){
            .reading = { .time = read_interval(row, "low_ns", "time_ns", "high_ns"),
                         .ratio = read_interval(row, "ratio_low", "ratio", "ratio_high"),
                         .canary_ns = hone_json_number(row, "canary_ns", 0),
                         .canary_size = (int64_t)hone_json_number(row, "canary_size", 0) },
            .device = (int64_t)hone_json_number(row, "device", 0),
            .operation = (int64_t)hone_json_number(row, "operation", 0),
            .verdict = hone_name_index(hone_json_text(row, "verdict", hone_verdict_names[HONE_FIRST]),
                                       hone_verdict_names, HONE_VERDICT_COUNT),
        };
    return HONE_OK;
}

/* A config keeps its canary for good. The runs that verified it are cold, so they size one only as a last resort. */
static int64_t choose_canary(const struct hone_checkup *checkup)
{
    for (size_t i = checkup->past_count; i-- > 0;)
        if (checkup->past[i].reading.canary_size)
            return checkup->past[i].reading.canary_size;
    const struct hone_samples *runs = &checkup->outcome.samples;
    return hone_canary_size(hone_json_number(checkup->subject, "time_ns", runs->count ? runs->ns[runs->count - 1] : 0));
}

struct sitting {
    struct hone_reading reading;
    struct hone_judgement judgement;
};

static int by_change(const void *a, const void *b)
{
    double x = ((const struct sitting *)a)->judgement.change, y = ((const struct sitting *)b)->judgement.change;
    return (x > y) - (x < y);
}

/* The verdict that the sittings have come to, or HONE_UNCHECKED while another is needed. */
static enum hone_verdict tally(const struct sitting *sittings, size_t count)
{
    size_t votes[HONE_VERDICT_COUNT] = { 0 };
    enum hone_verdict last = sittings[count - 1].judgement.verdict;
    for (size_t i = 0; i < count; i++)
        votes[sittings[i].judgement.verdict]++;
    if (last == HONE_FIRST || last == HONE_STEADY)
        return last;
    if (votes[HONE_NOISY] == DOUBTFUL || (votes[HONE_SLOWER] && votes[HONE_FASTER]))
        return HONE_NOISY;
    return votes[last] == AGREEING ? last : HONE_UNCHECKED;
}

enum hone_status hone_checkup_time(struct hone_checkup *checkup, struct hone_error *err)
{
    struct hone_tuning *tuning = &checkup->tuning;
    struct hone_job *job = tuning->job;
    struct sitting sittings[AGREEING + DOUBTFUL];
    enum hone_verdict verdict = HONE_UNCHECKED;
    int64_t canary_size = choose_canary(checkup);
    size_t count = 0;
    while (verdict == HONE_UNCHECKED) {
        if (count > 0 && job->control->order != HONE_CARRY_ON)
            return HONE_OK;
        /* A process keeps its luck, in where its buffers and code lie, for as long as it lives. */
        if (count > 0 && hone_crew_size(tuning))
            hone_worker_stop(job->worker);
        HONE_TRY(
            hone_take_reading(tuning, &checkup->attempt, canary_size, &checkup->now.reading, &checkup->outcome, err));
        if (hone_tuning_halted(tuning) || checkup->outcome.status != HONE_TRIAL_OK)
            return HONE_OK;
        sittings[count++] =
            (struct sitting){ checkup->now.reading, hone_judge(checkup->past, checkup->past_count, &checkup->now,
                                                               hone_least_change(&job->request.pool.device)) };
        verdict = tally(sittings, count);
    }
    const struct sitting *typical = &sittings[count - 1];
    if (verdict != HONE_FIRST && verdict != HONE_STEADY) {
        qsort(sittings, count, sizeof *sittings, by_change);
        typical = &sittings[(count - 1) / 2];
    }
    checkup->now.reading = typical->reading;
    checkup->judgement = typical->judgement;
    checkup->judgement.verdict = verdict;
    return HONE_OK;
}
