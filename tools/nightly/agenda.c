/* Where the rest of the window gains most. docs/nightly.md gives the rules. */
#include "tools/nightly/lane.h"

#include <math.h>
#include <sys/param.h>

/* Between jobs the night looks again at the clock and the store. */
#define JOB_SECONDS 300
/* A job has a cost of its own, so a long list of checks goes in shares. What a job does not get to is surveyed and
 * submitted again, so a share is bounded. */
#define CHECK_SHARES 8
#define LEAST_CHECKS 64
#define MOST_CHECKS 2048

/* A problem with less than `least` would get little more than its default measured. */
static const struct turn {
    double least, most;
} real_turn = { 3, 120 }, simulated_turn = { 0.25, 10 };

/* Puts back the leading items, which have been taken, and keeps those that can go in one job with the first. */
static bool choose(struct night_lane *lane, size_t leading, struct night_batch *batch)
{
    night_put_back(lane, batch->phase, leading);
    batch->group = leading ? lane->chosen[0]->group : NULL;
    for (size_t i = 0; i < leading; i++)
        if (lane->chosen[i]->group == batch->group && lane->chosen[i]->deeper_turns == lane->chosen[0]->deeper_turns &&
            night_remeasures(lane->chosen[i], batch->phase) == night_remeasures(lane->chosen[0], batch->phase))
            lane->chosen[batch->count++] = lane->chosen[i];
    return leading > 0;
}

static bool next_checks(struct night_lane *lane, double seconds, struct night_batch *batch)
{
    size_t count = night_peek(lane, NIGHT_CHECK).count;
    size_t leading = MIN(MIN(count, MOST_CHECKS), MAX(LEAST_CHECKS, count / CHECK_SHARES));
    for (size_t i = 0; i < leading; i++)
        lane->chosen[i] = night_take(lane, NIGHT_CHECK);
    *batch = (struct night_batch){ .phase = NIGHT_CHECK, .seconds = fmin(seconds, JOB_SECONDS) };
    return choose(lane, leading, batch);
}

/* Tuning may replace an answer, and with it the evidence that it had turned slow or wrong. So if the batch's leader is
 * unchecked, the batch becomes a check; otherwise its unchecked items wait. */
static void check_first(struct night_lane *lane, struct night_batch *batch)
{
    bool checking = night_wants_check(lane->chosen[0]);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (night_wants_check(lane->chosen[i]) == checking)
            lane->chosen[kept++] = lane->chosen[i];
    batch->count = kept;
    batch->phase = checking ? NIGHT_CHECK : batch->phase;
}

/* All that await a first turn share what is left. A round of deeper searches shares half. */
static double share_of(const struct night_lane *lane, enum night_phase phase)
{
    size_t first_turns = 0;
    for (enum night_phase other = NIGHT_STALE; other < NIGHT_DEEPEN; other++)
        first_turns += night_peek(lane, other).count;
    return phase == NIGHT_DEEPEN ? 0.5 : (double)night_peek(lane, phase).count / fmax(1, (double)first_turns);
}

/* Takes as many items as fill a job, gives each its turn, and counts them. */
static size_t take_turns(struct night_lane *lane, enum night_phase phase, double left)
{
    const struct turn *turn = lane->simulated ? &simulated_turn : &real_turn;
    double share = share_of(lane, phase), claims = night_peek(lane, phase).claims, taken = 0;
    size_t leading = 0;
    for (struct night_item *item; (item = night_peek(lane, phase).first);) {
        double most = phase == NIGHT_DEEPEN || night_has_one_turn(item) ? left : turn->most;
        double fair = left * lane->twins * share * night_claim(item, phase) / claims;
        item->seconds = fmin(left, fmax(turn->least, fmin(most, fair)));
        taken += item->seconds;
        if ((double)leading >= lane->twins && taken > fmin(left, JOB_SECONDS) * lane->twins * (1 + 1e-9))
            break;
        lane->chosen[leading++] = night_take(lane, phase);
    }
    return leading;
}

static bool next_tuning(struct night_lane *lane, enum night_phase phase, double left, struct night_batch *batch)
{
    double longest = 0;
    *batch = (struct night_batch){ .phase = phase };
    if (!choose(lane, take_turns(lane, phase, left), batch))
        return false;
    check_first(lane, batch);
    for (size_t i = 0; i < batch->count; i++) {
        batch->seconds += lane->chosen[i]->seconds / lane->twins;
        longest = fmax(longest, lane->chosen[i]->seconds);
    }
    batch->seconds = fmin(left, fmax(longest, batch->seconds));
    if (batch->phase == NIGHT_CHECK)
        batch->seconds = fmin(left / 3, JOB_SECONDS);
    return true;
}

/* Checks get half of the time that the device is ours, and more only if nothing else wants it. A window that is too
 * short for one turn still gets one. */
bool night_next(struct night_lane *lane, double left, struct night_batch *batch)
{
    double least = (lane->simulated ? simulated_turn : real_turn).least, tuning = 0;
    for (enum night_phase phase = NIGHT_STALE; phase < NIGHT_NOTHING; phase++)
        tuning += lane->seconds[phase];
    double for_checks = (left - lane->seconds[NIGHT_CHECK]) / 2;
    if (left <= 0)
        return false;
    if (tuning == 0 && for_checks > left / 20 && next_checks(lane, for_checks, batch))
        return true;
    for (enum night_phase phase = NIGHT_STALE; phase < NIGHT_NOTHING && (left >= least || tuning == 0); phase++)
        if (next_tuning(lane, phase, left, batch))
            return true;
    return next_checks(lane, left, batch);
}
