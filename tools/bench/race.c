#include "tools/bench/race.h"

#include "core/clock.h"
#include "tools/bench/cores.h"

#include <math.h>
#include <string.h>

#define WARM_UP_SECONDS 0.02
#define TURN_SECONDS 0.08
#define LONG_CALL_SECONDS 0.1 /* one of these needs no warming up */
#define BYSTANDER_ROUNDS 3
#define BYSTANDER_SECONDS 1.5

enum hone_status race_wait_for_queue(const struct ring *ring, struct hone_error *err)
{
    return rig_check(clFinish(ring->rig->queue), "finish", err);
}

static enum hone_status time_calls(const struct entrant *entrant, long calls, double *each, struct hone_error *err)
{
    double start = hone_now();
    for (long i = 0; i < calls; i++)
        HONE_TRY(entrant->who->call(entrant->ring, err));
    if (entrant->who->wait)
        HONE_TRY(entrant->who->wait(entrant->ring, err));
    *each = (hone_now() - start) / (double)calls;
    return HONE_OK;
}

static enum hone_status time_turn(struct entrant *entrant, struct hone_error *err)
{
    double each = race_time(entrant) * 1e-9, warm = each > LONG_CALL_SECONDS ? WARM_UP_SECONDS : 0;
    for (long calls = 1; warm < WARM_UP_SECONDS; calls *= 2) {
        HONE_TRY(time_calls(entrant, calls, &each, err));
        warm += each * (double)calls;
    }
    if (entrant->samples.count > 0 || each < LONG_CALL_SECONDS || !entrant->who->bystander)
        HONE_TRY(time_calls(entrant, (long)ceil(TURN_SECONDS / each), &each, err));
    entrant->samples.ns[entrant->samples.count++] = each * 1e9;
    return HONE_OK;
}

static enum hone_status take_turn(struct entrant *entrant, struct hone_error *err)
{
    double timed = race_time(entrant) * 1e-9 * (double)entrant->samples.count;
    if (entrant->who->bystander && (entrant->samples.count >= BYSTANDER_ROUNDS || timed > BYSTANDER_SECONDS))
        return HONE_OK;
    HONE_TRY(cores_await_quiet(err));
    if (entrant->who->on_host)
        cores_pin();
    enum hone_status status = time_turn(entrant, err);
    cores_unpin();
    return status;
}

/* The first call also pays for compiling and for page faults. */
static enum hone_status qualify(const struct entrant *entrant, struct hone_error *err)
{
    double each;
    if (entrant->who->gauge)
        return time_calls(entrant, 1, &each, err);
    HONE_TRY(ring_spoil_output(entrant->ring, err));
    HONE_TRY(time_calls(entrant, 1, &each, err));
    if (entrant->who->fetch)
        HONE_TRY(entrant->who->fetch(entrant->ring, err));
    return ring_check_output(entrant->ring, err);
}

static enum hone_status enter(struct entrant *entrant, struct hone_error *err)
{
    enum hone_status status = entrant->who->enter ? entrant->who->enter(entrant->ring, err) : HONE_OK;
    if (status != HONE_UNSUPPORTED)
        return status == HONE_OK ? qualify(entrant, err) : status;
    entrant->who = NULL;
    return HONE_OK;
}

enum hone_status race(struct entrant *entrants, size_t count, int rounds, struct hone_error *err)
{
    for (struct entrant *each = entrants; each < entrants + count; each++)
        if (each->who)
            HONE_TRY_IN(enter(each, err), err, "%s", each->who->name);
    for (int round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            /* Every other round runs backwards, so that none always follows the same one. */
            struct entrant *each = &entrants[round % 2 ? count - 1 - turn : turn];
            if (each->who)
                HONE_TRY_IN(take_turn(each, err), err, "%s", each->who->name);
        }
    }
    for (struct entrant *each = entrants; each < entrants + count; each++)
        if (each->who && each->who->leave)
            each->who->leave(each->ring);
    return HONE_OK;
}

double race_time(const struct entrant *entrant)
{
    return hone_median(&entrant->samples);
}

struct hone_label race_time_text(const struct entrant *entrant)
{
    struct hone_label label = hone_format_ns(race_time(entrant));
    char *unit = strstr(label.text, "us");
    if (unit)
        memcpy(unit, "µs", sizeof "µs");
    return label;
}

struct hone_interval race_lead(const struct entrant *entrant, const struct entrant *peer)
{
    return hone_ratio_interval(&peer->samples, &entrant->samples);
}
