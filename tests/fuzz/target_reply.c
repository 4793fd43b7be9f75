/* What the daemon reads from a worker, and what a worker reads from a command. */
#include "answers/listing.h"
#include "backends/command/output.h"
#include "core/command.h"
#include "daemon/worker.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#define MOST_CALLS 16

static void check_outcome(const cJSON *json)
{
    struct hone_outcome outcome, again;
    hone_outcome_from_json(json, &outcome);
    for (size_t i = 0; i < outcome.samples.count; i++)
        fuzz_check(outcome.samples.ns[i] > 0 && isfinite(outcome.samples.ns[i]), "a sample is %g",
                   outcome.samples.ns[i]);
    fuzz_check(outcome.status == HONE_TRIAL_OK || (!outcome.samples.count && outcome.verified == HONE_VERIFIED_NONE),
               "a config that failed has a time, or counts as verified");
    cJSON *sent = hone_outcome_to_json(&outcome), *received = fuzz_over_wire(sent);
    hone_outcome_from_json(received, &again);
    fuzz_check(again.status == outcome.status && again.verified == outcome.verified &&
                   again.samples.count == outcome.samples.count,
               "sending changes an outcome");
    cJSON_Delete(received);
    cJSON_Delete(sent);
}

static void check_listing(const cJSON *listing)
{
    static const char *const ids[] = { "opencl", "sim:910b2" };
    for (size_t i = 0; i < HONE_COUNT(ids); i++) {
        struct hone_device_info device, again;
        struct hone_error err = { 0 };
        if (hone_listing_find(listing, ids[i], &device, &err) != HONE_OK) {
            fuzz_check(err.code != HONE_OK, "a device is missing for no reason");
            continue;
        }
        cJSON *json = hone_device_to_json(&device);
        hone_device_from_json(json, &again);
        fuzz_check(strcmp(device.fingerprint, again.fingerprint) == 0 && device.memory_size == again.memory_size,
                   "writing changes a device");
        cJSON_Delete(json);
    }
}

static void check_call(struct hone_worker *worker)
{
    static const struct hone_limits limits = { { 3600, 3600, 3600 }, .interrupt = -1 };
    struct hone_call call;
    const cJSON *item;
    hone_worker_call(worker, hone_worker_request("time"), &limits, &call);
    fuzz_check((call.end == HONE_CALL_RESULT) == (call.result != NULL), "a call's end and its result disagree");
    fuzz_check(call.result || (call.error.code != HONE_OK && call.error.message[0]), "a call fails for no reason");
    fuzz_check(call.end != HONE_CALL_FAILED || (!worker->pid && call.failure.status == HONE_TRIAL_CRASH),
               "a worker that talks nonsense has not crashed");
    check_outcome(call.result);
    cJSON_ArrayForEach (item, call.result)
        check_outcome(item);
    check_listing(call.result);
    cJSON_Delete(call.result);
}

static void read_output(struct fuzz_input input, size_t piece, struct hone_output *output)
{
    struct hone_partial_line line = { 0 };
    for (size_t at = 0; at < input.size; at += piece)
        hone_output_add(output, &line, HONE_TIME_PREFIX, input.text + at,
                        piece < input.size - at ? piece : input.size - at);
    hone_output_end_line(output, &line, HONE_TIME_PREFIX);
    hone_output_mend(output->tail, output->length);
}

static void check_command_output(struct fuzz_input input)
{
    struct hone_output whole = { 0 }, pieces = { 0 };
    double ns, in_ms;
    read_output(input, input.size, &whole);
    read_output(input, 1 + input.size / 7, &pieces);
    fuzz_check(strcmp(whole.tail, pieces.tail) == 0 && strcmp(whole.time, pieces.time) == 0,
               "output depends on how the pipe divides it");
    hone_mend_utf8(pieces.tail);
    fuzz_check(strcmp(whole.tail, pieces.tail) == 0 && strlen(whole.tail) == whole.length, "output is not UTF-8");
    if (hone_command_read_time(&(struct hone_command){ 0 }, whole.time, &ns))
        fuzz_check(hone_command_read_time(&(struct hone_command){ .time_unit_ns = 1e6 }, whole.time, &in_ms) &&
                       (in_ms == ns || isnan(ns)),
                   "the default unit overrides that of '%s'", whole.time);
}

static void run(struct fuzz_input input)
{
    struct hone_worker worker = { 0 };
    struct hone_error err;
    fuzz_workers_say(input);
    fuzz_check(hone_worker_start(&worker, NULL, -1, &err) == HONE_OK, "%s", err.message);
    for (int calls = 0; worker.pid && calls < MOST_CALLS; calls++)
        check_call(&worker);
    hone_worker_stop(&worker);
    check_command_output(input);
}

const struct fuzz_target fuzz_reply = {
    run, "result Result error code message spent phase host build launch status ok wrong compile crash timeout "
         "verified none sampled full samples detail devices absent editable id backend vendor name type gpu cpu "
         "fingerprint compute_units memory_size simulated opencl opencl:0 sim sim:910b2 hone-time: ns us ms s "
         "\u00b5s nan inf \n \r "
};
