/* Everything here is in logarithms, so that a change is a difference. */
#include "daemon/nightly/verdict.h"

#include <math.h>
#include <sys/param.h>

#define EARLY 5             /* readings that fix the level which a creep is measured from */
#define RECENT 3            /* and the level which a step is measured from */
#define SCATTER_STEPS 12    /* from one reading to the next, that show how much they scatter */
#define PRIOR_STEPS 2       /* how many of those the guess at a scatter is worth */
#define SIGMAS 3            /* that a change must reach */
#define SIGMAS_WITH_CAUSE 2 /* after a known change, which is rare and makes one likely */
#define STRANGE 1.5         /* times the least change: a canary that has moved so far shows other conditions */

const char *const hone_verdict_names[HONE_VERDICT_COUNT] = { "first", "steady", "slower",   "faster",
                                                             "noisy", "wrong",  "crashing", "unchecked" };

enum quantity { TIME, RATIO, CANARY };

struct estimate {
    double value, error;
};

struct evidence {
    const struct hone_observation *past, *now;
    size_t count;
    double least;
    /* The present level's readings: those since the last news, on one driver, that were not noisy. */
    const struct hone_observation *early[EARLY], *recent[RECENT]; /* the oldest first; the latest first */
    size_t size;
};

static struct estimate estimate_of(const struct hone_observation *observation, enum quantity quantity)
{
    const struct hone_reading *reading = &observation->reading;
    struct hone_interval interval = quantity == RATIO ? reading->ratio : reading->time;
    if (quantity == CANARY)
        return (struct estimate){ log(reading->canary_ns), 0 };
    return (struct estimate){ log(interval.median), interval.low > 0 ? log(interval.high / interval.low) / 4 : 0 };
}

static struct estimate level_of(const struct hone_observation *const *observations, size_t count,
                                enum quantity quantity)
{
    struct hone_samples values = { .count = count }, errors = { .count = count };
    for (size_t i = 0; i < count; i++) {
        values.ns[i] = estimate_of(observations[i], quantity).value;
        errors.ns[i] = estimate_of(observations[i], quantity).error;
    }
    return (struct estimate){ hone_median(&values), hone_median(&errors) / sqrt((double)count) };
}

static struct estimate early_level(const struct evidence *evidence, enum quantity quantity)
{
    return level_of(evidence->early, MIN(evidence->size, EARLY), quantity);
}

static struct estimate recent_level(const struct evidence *evidence, enum quantity quantity)
{
    return level_of(evidence->recent, MIN(evidence->size, RECENT), quantity);
}

static bool starts_level(const struct hone_observation *observation)
{
    return observation->verdict != HONE_STEADY && observation->verdict != HONE_NOISY;
}

/* A driver compiles the canary too, so ratios compare only under one. */
static bool are_alike(const struct hone_observation *a, const struct hone_observation *b)
{
    return a->device == b->device && a->reading.canary_size == b->reading.canary_size;
}

static void find_level(struct evidence *evidence)
{
    for (size_t at = 0; at < evidence->count; at++) {
        const struct hone_observation *next = &evidence->past[at];
        if (next->verdict == HONE_NOISY)
            continue;
        if (evidence->size > 0 && (starts_level(next) || !are_alike(evidence->recent[0], next)))
            evidence->size = 0;
        if (evidence->size < EARLY)
            evidence->early[evidence->size] = next;
        for (size_t i = RECENT - 1; i > 0; i--)
            evidence->recent[i] = evidence->recent[i - 1];
        evidence->recent[0] = next;
        evidence->size++;
    }
}

static bool is_strange(const struct evidence *evidence, double canary_change)
{
    return fabs(canary_change) > STRANGE * evidence->least;
}

/* Samples taken in one sitting agree better than sittings do, so their interval alone would promise too much. */
static double scatter_of(const struct evidence *evidence, enum quantity quantity)
{
    double guess = evidence->least / (quantity == RATIO ? 5 : 2), squares = PRIOR_STEPS * guess * guess;
    unsigned steps = 0;
    for (size_t i = evidence->count - 1; i > 0 && steps < SCATTER_STEPS; i--) {
        const struct hone_observation *before = &evidence->past[i - 1], *after = &evidence->past[i];
        if (starts_level(after) || !are_alike(before, after) || (quantity == RATIO && !after->reading.canary_size))
            continue;
        if (after->reading.canary_size &&
            is_strange(evidence, estimate_of(after, CANARY).value - estimate_of(before, CANARY).value))
            continue; /* One busy night must not blunt the next twelve. */
        struct estimate from = estimate_of(before, quantity), to = estimate_of(after, quantity);
        if (fmax(from.error, to.error) > fmax(guess, 2 * estimate_of(evidence->now, quantity).error))
            continue; /* A night that was plainly noisier than this one says nothing of it. */
        squares += pow(to.value - from.value, 2);
        steps++;
    }
    return sqrt(squares / (steps + PRIOR_STEPS));
}

/* `doubt` widens the margin. Steady means that a change of twice the least can be ruled out. */
static enum hone_verdict classify(const struct evidence *evidence, enum quantity quantity, struct estimate level,
                                  double sigmas, double doubt)
{
    struct estimate now = estimate_of(evidence->now, quantity);
    double change = now.value - level.value, error = hypot(now.error, level.error);
    if (fabs(change) >= fmax(evidence->least, sigmas * fmax(error, scatter_of(evidence, quantity))) + doubt)
        return change > 0 ? HONE_SLOWER : HONE_FASTER;
    return fabs(change) < evidence->least && fabs(change) + 2 * now.error < 2 * evidence->least ? HONE_STEADY
                                                                                                : HONE_NOISY;
}

static bool is_news(enum hone_verdict verdict)
{
    return verdict == HONE_SLOWER || verdict == HONE_FASTER;
}

static struct hone_judgement by_time(const struct evidence *evidence, unsigned cause)
{
    struct estimate level = recent_level(evidence, TIME);
    return (struct hone_judgement){ .verdict = classify(evidence, TIME, level, cause ? SIGMAS_WITH_CAUSE : SIGMAS, 0),
                                    .cause = cause,
                                    .change = exp(estimate_of(evidence->now, TIME).value - level.value),
                                    .baseline_ns = exp(level.value) };
}

/* A ratio also moves when only the canary does. */
static bool time_agrees(const struct evidence *evidence, enum hone_verdict verdict, double level)
{
    double now = estimate_of(evidence->now, TIME).value, last = estimate_of(evidence->recent[0], TIME).value;
    return (verdict == HONE_SLOWER ? now - fmin(last, level) : fmax(last, level) - now) > evidence->least / 2;
}

/* Load does not slow all kernels alike, so the further the canary has moved, the less a ratio says. */
static struct hone_judgement by_ratio(const struct evidence *evidence, unsigned cause, double canary_change)
{
    struct estimate early = early_level(evidence, RATIO), recent = recent_level(evidence, RATIO);
    double now = estimate_of(evidence->now, RATIO).value, step = now - recent.value, total = now - early.value;
    bool crept = fabs(step) < evidence->least && fabs(total) > fabs(step);
    double time = (crept ? early_level(evidence, TIME) : recent_level(evidence, TIME)).value;
    double doubt = is_strange(evidence, canary_change) ? fabs(canary_change) : 0;
    enum hone_verdict verdict = classify(evidence, RATIO, crept ? early : recent, SIGMAS, doubt);
    double change = crept ? total : step;
    bool canary_alone =
        fabs(change) >= evidence->least && !time_agrees(evidence, change > 0 ? HONE_SLOWER : HONE_FASTER, time);
    if (canary_alone && (is_news(verdict) || by_time(evidence, 0).verdict == HONE_STEADY))
        verdict = HONE_STEADY;
    return (struct hone_judgement){ .verdict = verdict,
                                    .cause =
                                        crept ? cause | hone_cause_between(evidence->early[0], evidence->now) : cause,
                                    .change = exp(change),
                                    .baseline_ns = exp(time),
                                    .crept = crept };
}

/* A baseline from a busy night would leave every later one in doubt. */
static bool outdoes_baseline(const struct evidence *evidence, const struct hone_judgement *judgement)
{
    double error = early_level(evidence, TIME).error;
    bool calmer = error > evidence->least / 3 && error > 2 * estimate_of(evidence->now, TIME).error;
    bool idler = judgement->canary_change > 0 && log(judgement->canary_change) < -STRANGE * evidence->least;
    return (calmer || idler) && judgement->change < 1;
}

unsigned hone_cause_between(const struct hone_observation *before, const struct hone_observation *after)
{
    return (before->device != after->device ? HONE_CAUSE_DRIVER : 0) |
           (before->operation != after->operation ? HONE_CAUSE_SOURCE : 0);
}

struct hone_judgement hone_judge(const struct hone_observation *past, size_t count, const struct hone_observation *now,
                                 double least)
{
    struct evidence evidence = { .past = past, .now = now, .count = count, .least = log1p(least) };
    struct hone_judgement judgement = { .verdict = HONE_FIRST };
    find_level(&evidence);
    if (evidence.size == 0)
        return judgement;
    unsigned cause = hone_cause_between(evidence.recent[0], now);
    if (now->reading.canary_size != evidence.recent[0]->reading.canary_size && !cause)
        return judgement;

    judgement = by_time(&evidence, cause);
    if (now->reading.canary_size && now->reading.canary_size == evidence.recent[0]->reading.canary_size) {
        double canary_change = estimate_of(now, CANARY).value - recent_level(&evidence, CANARY).value;
        struct hone_judgement paired = by_ratio(&evidence, cause, canary_change);
        /* What a new driver does to the canary is no excuse. */
        if (!(cause & HONE_CAUSE_DRIVER) || (is_news(paired.verdict) && !is_news(judgement.verdict)))
            judgement = paired;
        judgement.canary_change = exp(canary_change);
    }
    if (judgement.verdict == HONE_NOISY && outdoes_baseline(&evidence, &judgement))
        judgement.verdict = HONE_FIRST;
    return judgement;
}
