#include "answers/vote.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A winner has beaten the finalists, so a shorter time from the search was luck. */
#define LEAST_REGRET 1e-3

/* Sizes lie a unit apart for each doubling, and unlike choices one unit or more. */
static float feature_of(const struct hone_param *param, struct hone_value value)
{
    if (!hone_value_is_number(value))
        return (float)hone_values_find(param->values, value);
    double number = hone_value_real(value);
    return (float)copysign(log2(1 + fabs(number)), number);
}

static bool read_features(const struct hone_operation *op, const char *text, float *features)
{
    struct hone_error ignored;
    cJSON *config = cJSON_Parse(text);
    bool fits = cJSON_IsObject(config) && (size_t)cJSON_GetArraySize(config) == op->param_count;
    for (size_t p = 0; fits && p < op->param_count; p++) {
        struct hone_value value;
        const cJSON *given = hone_json_get(config, op->params[p].name);
        fits = given && hone_param_value(&op->params[p], given, &value, &ignored) == HONE_OK;
        features[p] = fits ? feature_of(&op->params[p], value) : 0;
    }
    cJSON_Delete(config);
    return fits;
}

static struct hone_nominee **slot_of(struct hone_vote *vote, const struct hone_operation *op, const char *config)
{
    for (size_t at = XXH3_64bits(config, strlen(config));; at++) {
        struct hone_nominee **slot = &vote->by_config[at % HONE_VOTE_SLOTS];
        if (!*slot || ((*slot)->op == op && strcmp((*slot)->config, config) == 0))
            return slot;
    }
}

/* Leaves the slot empty for a config that does not fit. */
static bool nominate(struct hone_vote *vote, const struct hone_operation *op, const char *config,
                     struct hone_nominee **slot)
{
    struct hone_nominee *nominee = hone_region_alloc(&vote->region, 1, sizeof *nominee);
    float *features = hone_region_alloc(&vote->region, op->param_count + 1, sizeof *features);
    const char *text = hone_region_text(&vote->region, config, strlen(config));
    if (!nominee || !features || !text)
        return false;
    *nominee = (struct hone_nominee){ .op = op, .config = text, .features = features };
    for (size_t i = 0; i < HONE_MAX_NEIGHBOURS; i++)
        nominee->regrets[i] = NAN;
    *slot = read_features(op, config, features) ? nominee : NULL;
    return true;
}

bool hone_vote_record(struct hone_vote *vote, size_t voter, const struct hone_operation *op, const char *config,
                      double time_ns)
{
    struct hone_voter *history = &vote->voters[voter];
    bool won = history->winner_ns == 0;
    history->winner_ns = won ? time_ns : history->winner_ns;
    if (!op || history->count == HONE_MAX_HISTORY)
        return true;
    struct hone_nominee **slot = slot_of(vote, op, config);
    if (!*slot && !nominate(vote, op, config, slot))
        return false;
    if (*slot && isnan((*slot)->regrets[voter])) {
        (*slot)->regrets[voter] = won ? 0 : (float)fmax(LEAST_REGRET, log(time_ns / history->winner_ns));
        history->tried[history->count++] = *slot;
    }
    return true;
}

double hone_vote_weight(double distance)
{
    return pow(distance + 0.1, -2);
}

static float unlikeness(const struct hone_nominee *a, const struct hone_nominee *b)
{
    float sum = 0;
    for (size_t p = 0; p < a->op->param_count; p++)
        sum += fabsf(a->features[p] - b->features[p]);
    return sum;
}

static double regret_at(const struct hone_vote *vote, size_t voter, const struct hone_nominee *nominee)
{
    const struct hone_voter *history = &vote->voters[voter];
    if (!isnan(nominee->regrets[voter]))
        return nominee->regrets[voter];
    double slope = 0.1, least = 1;
    for (size_t i = 0; i < history->count; i++)
        if (history->tried[i]->op == nominee->op)
            least = fmin(least, history->tried[i]->regrets[voter] + slope * unlikeness(nominee, history->tried[i]));
    return least;
}

double hone_vote_score(const struct hone_vote *vote, const struct hone_nominee *nominee)
{
    double score = 0;
    for (size_t voter = 0; voter < HONE_MAX_NEIGHBOURS; voter++)
        if (vote->voters[voter].count)
            score += vote->voters[voter].weight * regret_at(vote, voter, nominee);
    return score;
}
