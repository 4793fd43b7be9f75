/* The search's times were taken at different moments, and its best is partly luck. So the leaders are checked again,
 * each from a build of its own, and timed side by side with the default and the stored answer before anything is named.
 */
#include "core/clock.h"
#include "daemon/nightly/check.h"

#include <math.h>

#define CONTENDERS 5
#define FINALISTS (CONTENDERS + 2)
#define CONTENDING 1.35 /* times the best, up to which a config might be the best in truth */
#define OUTCLASSED 20   /* times the best, beyond which more samples would teach nothing */
#define DECISIVE 1.05   /* a gain whose whole interval is above this is no luck */
#define LEAST_ROUNDS 6
#define MOST_ROUNDS 61
#define USUAL_SECONDS 0.6
#define PREPARATION_SECONDS 0.3

struct finals {
    size_t attempts[FINALISTS];
    struct hone_outcome outcomes[FINALISTS];
    size_t count;
};

static double rounds_seconds(const struct hone_tuning *tuning)
{
    return tuning->ends > 0 ? fmin(5, 0.12 * (tuning->ends - tuning->began)) : USUAL_SECONDS;
}

static bool is_correct(const struct hone_tuning *tuning, size_t attempt)
{
    return attempt != HONE_NO_TRIAL && tuning->attempts[attempt].row.status == HONE_TRIAL_OK;
}

static bool is_verified(const struct hone_tuning *tuning, size_t attempt)
{
    return is_correct(tuning, attempt) && tuning->attempts[attempt].row.verified != HONE_VERIFIED_NONE;
}

static double time_of(const struct hone_tuning *tuning, size_t attempt)
{
    return is_correct(tuning, attempt) ? tuning->attempts[attempt].row.time_ns : 0;
}

static double finalist_seconds(const struct hone_tuning *tuning)
{
    return (hone_crew_size(tuning) ? PREPARATION_SECONDS : 0) +
           (2 + LEAST_ROUNDS) * 1e-9 * time_of(tuning, tuning->best);
}

double hone_finals_seconds(const struct hone_tuning *tuning)
{
    double finalists = fmin(CONTENDERS + 1, (double)tuning->counts[HONE_TRIAL_OK]);
    return fmax(finalists * finalist_seconds(tuning),
                (hone_crew_size(tuning) ? finalists * PREPARATION_SECONDS : 0) + rounds_seconds(tuning));
}

static const struct hone_samples *samples_of(const struct finals *finals, size_t attempt)
{
    for (size_t i = 0; i < finals->count; i++)
        if (finals->attempts[i] == attempt)
            return &finals->outcomes[i].samples;
    return NULL;
}

static void invite(const struct hone_tuning *tuning, struct finals *finals, size_t attempt, double limit)
{
    double best = time_of(tuning, tuning->best);
    if (is_correct(tuning, attempt) && !samples_of(finals, attempt) && time_of(tuning, attempt) <= limit * best)
        finals->attempts[finals->count++] = attempt;
}

static void choose_finalists(const struct hone_tuning *tuning, struct finals *finals)
{
    size_t ranked[CONTENDERS];
    double affordable = tuning->ends > 0 ? (tuning->ends - hone_now()) / finalist_seconds(tuning) : CONTENDERS;
    size_t count = hone_tuning_rank(tuning, ranked, (size_t)fmax(1, fmin(CONTENDERS, affordable)));
    finals->count = 0;
    for (size_t i = 0; i < count; i++)
        invite(tuning, finals, ranked[i], CONTENDING);
    invite(tuning, finals, tuning->baseline, OUTCLASSED);
    invite(tuning, finals, tuning->incumbent, OUTCLASSED);
}

static enum hone_status record(struct hone_tuning *tuning, size_t index, const struct hone_outcome *outcome,
                               struct hone_error *err)
{
    struct hone_attempt *attempt = &tuning->attempts[index];
    if (attempt->listed) {
        tuning->counts[attempt->row.status]--;
        tuning->counts[outcome->status]++;
    }
    attempt->row.status = outcome->status;
    attempt->row.verified = outcome->verified;
    attempt->row.time_ns = ceil(hone_median(&outcome->samples));
    return hone_store_add_finals(tuning->job->daemon->store, hone_job_place(tuning->job), attempt->row.id, outcome,
                                 err);
}

static enum hone_status time_together(struct hone_tuning *tuning, struct finals *finals, struct hone_error *err)
{
    const struct hone_attempt *attempts[FINALISTS];
    struct hone_rounds rounds = { LEAST_ROUNDS, MOST_ROUNDS, .seconds = rounds_seconds(tuning) };
    bool all_failed = finals->count > 1;
    if (tuning->ends > 0 && hone_now() + (double)finals->count * finalist_seconds(tuning) > tuning->ends)
        rounds.least = LEAST_ROUNDS / 2;
    for (size_t i = 0; i < finals->count; i++)
        attempts[i] = &tuning->attempts[finals->attempts[i]];
    HONE_TRY(hone_tuning_time(tuning, attempts, finals->count, rounds, finals->outcomes, err));
    for (size_t i = 0; i < finals->count; i++)
        all_failed &= finals->outcomes[i].status != HONE_TRIAL_OK;
    /* One of them took the worker down, and timing each alone shows which. */
    for (size_t i = 0; all_failed && i < finals->count && !hone_tuning_halted(tuning); i++)
        HONE_TRY(hone_tuning_time(tuning, &attempts[i], 1, rounds, &finals->outcomes[i], err));
    return HONE_OK;
}

/* `clean` is false if a finalist failed, in which case others deserve its place. */
static enum hone_status hold(struct hone_tuning *tuning, struct finals *finals, bool *clean, struct hone_error *err)
{
    enum hone_verified verified[FINALISTS] = { HONE_VERIFIED_NONE };
    const struct hone_attempt *attempts[FINALISTS];
    *clean = true;
    for (size_t i = 0; i < finals->count; i++)
        attempts[i] = &tuning->attempts[finals->attempts[i]];
    HONE_TRY(hone_crew_check(tuning, attempts, finals->count, err));
    for (size_t i = 0; i < finals->count; i++) {
        hone_tuning_publish(tuning, "finals", &tuning->attempts[finals->attempts[i]]);
        HONE_TRY(hone_tuning_check(tuning, &tuning->attempts[finals->attempts[i]], &finals->outcomes[i], err));
        if (hone_tuning_halted(tuning))
            return HONE_OK;
        verified[i] = finals->outcomes[i].verified;
        *clean = finals->outcomes[i].status == HONE_TRIAL_OK;
        if (!*clean)
            return record(tuning, finals->attempts[i], &finals->outcomes[i], err);
    }
    HONE_TRY(time_together(tuning, finals, err));
    for (size_t i = 0; i < finals->count; i++)
        *clean &= finals->outcomes[i].status == HONE_TRIAL_OK;
    /* A failure cuts the others' rounds short, so their samples count only when there was none. */
    for (size_t i = 0; i < finals->count && !hone_tuning_halted(tuning); i++) {
        if (*clean)
            finals->outcomes[i].verified = verified[i];
        if (*clean || finals->outcomes[i].status != HONE_TRIAL_OK)
            HONE_TRY(record(tuning, finals->attempts[i], &finals->outcomes[i], err));
    }
    return HONE_OK;
}

/* Missing this job's deadline says nothing against an answer that was verified under another. */
static bool is_refuted(const struct hone_tuning *tuning, size_t attempt)
{
    return attempt != HONE_NO_TRIAL && !is_correct(tuning, attempt) &&
           tuning->attempts[attempt].row.status != HONE_TRIAL_TIMEOUT;
}

/* Whether `holder` keeps its place against `challenger`, which is a finalist. Among several rivals, night after night,
 * one is bound to get lucky, so a narrow win has to be repeated. */
static enum hone_status holds_off(struct hone_tuning *tuning, const struct finals *finals, size_t holder,
                                  size_t challenger, bool *holds, struct hone_error *err)
{
    const struct hone_samples *theirs = samples_of(finals, holder), *ours = samples_of(finals, challenger);
    *holds = theirs && !hone_clearly_faster(ours, theirs);
    if (!theirs || *holds || hone_ratio_interval(theirs, ours).low > DECISIVE)
        return HONE_OK;
    struct finals duel = { .attempts = { challenger, holder }, .count = 2 };
    HONE_TRY(time_together(tuning, &duel, err));
    *holds = duel.outcomes[1].status == HONE_TRIAL_OK &&
             !hone_clearly_faster(&duel.outcomes[0].samples, &duel.outcomes[1].samples);
    return HONE_OK;
}

/* Among equals the stored answer wins, then the default, so that a winner does not change by chance. `kept` is the
 * answer to store: the incumbent holds that place even where it is not one of the job's configs. */
static enum hone_status name_winner(struct hone_tuning *tuning, const struct finals *finals, size_t *kept,
                                    struct hone_error *err)
{
    bool incumbent_holds, default_holds = false;
    size_t fastest = finals->attempts[0];
    for (size_t i = 1; i < finals->count; i++)
        if (tuning->attempts[finals->attempts[i]].listed &&
            time_of(tuning, finals->attempts[i]) < time_of(tuning, fastest))
            fastest = finals->attempts[i];
    HONE_TRY(holds_off(tuning, finals, tuning->incumbent, fastest, &incumbent_holds, err));
    if (incumbent_holds && tuning->attempts[tuning->incumbent].listed) {
        *kept = tuning->best = tuning->incumbent;
        return HONE_OK;
    }
    if (tuning->baseline != tuning->incumbent && is_correct(tuning, tuning->baseline) &&
        tuning->attempts[tuning->baseline].listed)
        HONE_TRY(holds_off(tuning, finals, tuning->baseline, fastest, &default_holds, err));
    tuning->best = default_holds ? tuning->baseline : fastest;
    if (!incumbent_holds && tuning->best != fastest)
        HONE_TRY(holds_off(tuning, finals, tuning->incumbent, tuning->best, &incumbent_holds, err));
    *kept = incumbent_holds ? tuning->incumbent : tuning->best;
    return HONE_OK;
}

/* A new winner's first reading, which its first check is compared with. */
static enum hone_status take_baseline(struct hone_tuning *tuning, size_t winner, struct hone_reading *reading,
                                      struct hone_error *err)
{
    struct hone_outcome outcome;
    if (!tuning->job->request.canary || winner == tuning->incumbent || hone_tuning_halted(tuning))
        return HONE_OK;
    return hone_take_reading(tuning, &tuning->attempts[winner], hone_canary_size(time_of(tuning, winner)), reading,
                             &outcome, err);
}

enum hone_status hone_finals_run(struct hone_tuning *tuning, struct hone_new_answer *answer, struct hone_error *err)
{
    struct finals finals;
    tuning->in_finals = true;
    for (bool clean = false; !clean;) {
        if (hone_tuning_halted(tuning) || hone_tuning_rank(tuning, &tuning->best, 1) == 0) {
            tuning->best = HONE_NO_TRIAL;
            answer->withdraw = is_refuted(tuning, tuning->incumbent);
            return HONE_OK;
        }
        choose_finalists(tuning, &finals);
        HONE_TRY(hold(tuning, &finals, &clean, err));
        clean &= !hone_tuning_halted(tuning);
    }
    size_t kept;
    HONE_TRY(name_winner(tuning, &finals, &kept, err));
    const struct hone_samples *winner = samples_of(&finals, tuning->best),
                              *standard = samples_of(&finals, tuning->baseline);
    if (winner)
        tuning->time = hone_median_interval(winner);
    if (winner && standard)
        tuning->gain = hone_ratio_interval(standard, winner);

    if (is_verified(tuning, tuning->incumbent) && !is_verified(tuning, kept))
        kept = tuning->incumbent; /* What nothing has checked may be fast because it is wrong. */
    *answer = (struct hone_new_answer){ .trial = tuning->attempts[kept].row.id,
                                        .time_ns = time_of(tuning, kept),
                                        .default_time_ns = time_of(tuning, tuning->baseline) };
    return take_baseline(tuning, kept, &answer->reading, err);
}
