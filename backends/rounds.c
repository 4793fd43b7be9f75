#include "backends/rounds.h"

#include "core/clock.h"

#include <math.h>

#define LONG_RUN_NS 50e6  /* beside which a cold start is lost in the noise */
#define SHORT_RUN_NS 10e6 /* below which it matters whose data the caches hold */
#define MIN_WARM_UP_SECONDS 0.002
#define MAX_WARM_UP_SECONDS 0.04
#define STEADY_RUNS 3
#define STEADY_GAIN 0.98
#define SPIN_UP_WINDOW_SECONDS 0.05
#define MIN_SPIN_UP_SECONDS 0.25
#define MAX_SPIN_UP_SECONDS 2

struct session {
    const struct hone_contest *contest;
    const struct hone_round_schedule *schedule;
    double run_seconds; /* the sum of what runs have reported */
};

static bool is_running(const struct hone_contest *contest, size_t candidate)
{
    return contest->outcomes[candidate].status == HONE_TRIAL_OK && !contest->worker->spent;
}

static double now(const struct session *session)
{
    return session->schedule->simulated ? session->run_seconds : hone_now();
}

static bool run(struct session *session, size_t candidate, double *ns)
{
    const struct hone_contest *contest = session->contest;
    if (!contest->run(contest->context, candidate, ns, &contest->outcomes[candidate]))
        return false;
    session->run_seconds += *ns * 1e-9;
    return true;
}

/* Infinite without samples. */
static double fastest(const struct hone_samples *samples)
{
    double ns = INFINITY;
    for (size_t i = 0; i < samples->count; i++)
        ns = fmin(ns, samples->ns[i]);
    return ns;
}

/* Runs a candidate until it stops getting faster. Gains count from the last one that was large enough, so that a
 * clock that rises by little in each run is noticed. A long first run is kept as the first round's sample, and
 * so is the run that shows a candidate to be out of the race. */
static void warm_up(struct session *session, size_t candidate)
{
    double cutoff_ns = session->schedule->cutoff_ns, best, ns;
    if (!run(session, candidate, &best))
        return;
    if (best >= LONG_RUN_NS) {
        hone_outcome_add_sample(&session->contest->outcomes[candidate], best);
        return;
    }
    double start = now(session) - best * 1e-9, gained_at = 0;
    for (unsigned steady = 0;;) {
        double elapsed = now(session) - start;
        if (elapsed + best * 1e-9 > MAX_WARM_UP_SECONDS ||
            (steady >= STEADY_RUNS && elapsed - gained_at >= MIN_WARM_UP_SECONDS))
            return;
        if (!run(session, candidate, &ns))
            return;
        if (ns < STEADY_GAIN * best) {
            best = ns;
            gained_at = elapsed;
            steady = 0;
            continue;
        }
        if (cutoff_ns > 0 && fmin(best, ns) > cutoff_ns && now(session) - start >= MIN_WARM_UP_SECONDS) {
            hone_outcome_add_sample(&session->contest->outcomes[candidate], ns);
            return;
        }
        steady++;
    }
}

/* A clock can stay low for a good part of a second and then jump, so this takes a least time, and then goes on for as
 * long as each window of runs beats the one before. */
static void spin_up(struct session *session, size_t candidate)
{
    double start = now(session), previous = INFINITY;
    for (bool rising = true; now(session) - start < (rising ? MAX_SPIN_UP_SECONDS : MIN_SPIN_UP_SECONDS);) {
        double opened = now(session), sum = 0, runs = 0, ns;
        do {
            if (!run(session, candidate, &ns) || !(ns > 0))
                return;
            sum += ns;
            runs++;
        } while (now(session) - opened < SPIN_UP_WINDOW_SECONDS);
        rising = sum / runs < STEADY_GAIN * previous;
        previous = sum / runs;
    }
}

static void take_sample(struct session *session, size_t candidate, bool follows_another)
{
    struct hone_outcome *outcome = &session->contest->outcomes[candidate];
    bool is_short = outcome->samples.count == 0 || fastest(&outcome->samples) < SHORT_RUN_NS;
    double ns;
    if (follows_another && is_short && !run(session, candidate, &ns))
        return;
    if (run(session, candidate, &ns))
        hone_outcome_add_sample(outcome, ns);
}

static bool has_contender(const struct hone_contest *contest, double cutoff_ns)
{
    for (size_t i = 0; i < contest->count; i++) {
        const struct hone_samples *samples = &contest->outcomes[i].samples;
        double limit = samples->count == 1 ? 2 * cutoff_ns : cutoff_ns;
        if (is_running(contest, i) && (cutoff_ns <= 0 || samples->count == 0 || fastest(samples) <= limit))
            return true;
    }
    return false;
}

void hone_take_rounds(const struct hone_contest *contest, const struct hone_round_schedule *schedule)
{
    struct session session = { contest, schedule, 0 };
    size_t previous = 0;
    if (schedule->from_idle && is_running(contest, 0))
        spin_up(&session, 0);
    for (size_t i = 0; i < contest->count; i++) {
        if (is_running(contest, i)) {
            warm_up(&session, i);
            previous = i;
        }
    }

    double start = now(&session);
    for (size_t round = 0; round < schedule->max_rounds && has_contender(contest, schedule->cutoff_ns); round++) {
        if (round >= schedule->min_rounds && now(&session) - start >= schedule->seconds)
            break;
        for (size_t turn = 0; turn < contest->count; turn++) {
            size_t i = (round + turn) % contest->count;
            if (is_running(contest, i) && contest->outcomes[i].samples.count <= round) {
                take_sample(&session, i, i != previous);
                previous = i;
            }
        }
    }
}
