#include "daemon/search/features.h"

#include <math.h>

#define MAX_PRODUCTS 15
/* Small, so that a model starts from effects that nearly add up, however many parameters there are. */
#define TOTAL_RELEVANCE 0.8F

/* What a parameter's values are, from the least structure to the most. */
enum nature { SWITCH, CATEGORY, NUMBER, SIZE };

static double position(struct hone_values values, uint32_t at)
{
    return at;
}

static double logarithm(struct hone_values values, uint32_t at)
{
    double value = hone_value_real(values.items[at]);
    return value > 0 ? log2(value) : -1;
}

static double is_power_of_two(struct hone_values values, uint32_t at)
{
    int64_t value = values.items[at].integer;
    return (value & (value - 1)) == 0;
}

/* Warps, vectors and cache lines favour multiples of a power of two. */
static double alignment(struct hone_values values, uint32_t at)
{
    return values.items[at].integer ? __builtin_ctzll((uint64_t)values.items[at].integer) : -1;
}

struct feature_kind {
    double (*of)(struct hone_values values, uint32_t at);
    enum nature least, most; /* of the parameters that it applies to */
    bool scaled;             /* to [0, 1]; otherwise every value is unlike every other */
    float relevance;
};

/* In order of need, since a space with very many parameters has no room for all. */
static const struct feature_kind kinds[] = {
    { position, SWITCH, CATEGORY, false, 0.2F }, { position, NUMBER, SIZE, true, 0.2F },
    { logarithm, SIZE, SIZE, true, 0.2F },       { is_power_of_two, SIZE, SIZE, true, 0.1F },
    { position, NUMBER, SIZE, false, 0.05F },    { alignment, SIZE, SIZE, true, 0.05F },
};

/* Work-group sizes and tiles' footprints are products, and so sums of logarithms. */
static const struct feature_kind product = { logarithm, SIZE, SIZE, true, 0.08F };

static enum nature nature_of(struct hone_values values)
{
    enum nature nature = values.count > 2 ? SIZE : SWITCH;
    for (uint32_t i = 0; i < values.count && nature > CATEGORY; i++) {
        if (!hone_value_is_number(values.items[i]))
            nature = CATEGORY;
        else if (values.items[i].type != HONE_INT || values.items[i].integer < 0)
            nature = NUMBER;
    }
    return nature;
}

static void add(struct hone_features *features, const struct hone_space *space, const struct feature_kind *kind,
                size_t first, size_t second)
{
    struct hone_feature feature = { .kind = kind, .params = { first, second } };
    double range = 0;
    for (size_t i = 0; i < (kind == &product ? 2 : 1); i++) {
        struct hone_values values = hone_space_values(space, feature.params[i]);
        double low = INFINITY, high = -INFINITY;
        for (uint32_t at = 0; at < values.count; at++) {
            low = fmin(low, kind->of(values, at));
            high = fmax(high, kind->of(values, at));
        }
        feature.low += low;
        range += high - low;
    }
    if (range <= 0 || features->count == HONE_MAX_FEATURES)
        return;
    feature.scale = kind->scaled ? 1 / range : 1;
    features->relevance[features->count] = kind->relevance;
    features->items[features->count++] = feature;
}

void hone_features_choose(struct hone_features *features, const struct hone_space *space)
{
    enum nature natures[HONE_MAX_PARAMS];
    size_t sizes[HONE_MAX_PARAMS], size_count = 0, params = hone_space_operation(space)->param_count;
    features->count = 0;
    for (size_t p = 0; p < params; p++) {
        natures[p] = nature_of(hone_space_values(space, p));
        if (natures[p] == SIZE)
            sizes[size_count++] = p;
    }
    for (const struct feature_kind *kind = kinds; kind < kinds + HONE_COUNT(kinds); kind++)
        for (size_t p = 0; p < params; p++)
            if (natures[p] >= kind->least && natures[p] <= kind->most)
                add(features, space, kind, p, p);
    /* Sizes that belong together tend to be declared together. */
    for (size_t gap = 1, products = 0; gap < size_count; gap++)
        for (size_t i = 0; i + gap < size_count && products < MAX_PRODUCTS; i++, products++)
            add(features, space, &product, sizes[i], sizes[i + gap]);

    float total = 0;
    for (size_t f = 0; f < features->count; f++)
        total += features->relevance[f];
    for (size_t f = 0; f < features->count; f++)
        features->relevance[f] *= TOTAL_RELEVANCE / total;
}

void hone_features_of(const struct hone_features *features, const struct hone_space *space,
                      const struct hone_config *config, float *x)
{
    for (size_t f = 0; f < features->count; f++) {
        const struct hone_feature *feature = &features->items[f];
        double sum = 0;
        for (size_t i = 0; i < (feature->kind == &product ? 2 : 1); i++)
            sum += feature->kind->of(hone_space_values(space, feature->params[i]), config->at[feature->params[i]]);
        x[f] = (float)((sum - feature->low) * feature->scale);
    }
}

size_t hone_roundness(const struct hone_space *space, const struct hone_config *config)
{
    size_t round = 0;
    for (size_t p = 0; p < hone_space_operation(space)->param_count; p++) {
        struct hone_values values = hone_space_values(space, p);
        round += nature_of(values) == SIZE && is_power_of_two(values, config->at[p]) > 0;
    }
    return round;
}
