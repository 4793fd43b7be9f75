/* core/space_walk.h: the inside of a space, and the pruning walk over it. Private to core/space*.c. */
#ifndef HONE_CORE_SPACE_WALK_H
#define HONE_CORE_SPACE_WALK_H

#include "core/space.h"

/* One conjunct of a constraint. */
struct rule {
    const struct hone_expr *expr;
    uint64_t params;
};

enum verdict { UNTESTED, HOLDS, FAILS };

/* A rule at its place in a walk. One that comes round again for the same values remembers its verdicts. */
struct test {
    struct rule rule;
    unsigned char *verdicts; /* by pack_config(), or NULL */
};

/* A depth-first search that assigns parameters in a given order, and tests each rule as soon as it can be. */
struct walk {
    struct hone_space *space;
    int count, depth;
    struct level {
        int param;
        int culprit;       /* the nearest level above that shares this one's group, or -1 */
        uint64_t assigned; /* the parameters of this level and those above */
        size_t first_rule, end_rule;
        uint32_t tried, start;
        bool fruitful; /* a config has been found since the walk last came down to this level */
    } levels[HONE_MAX_PARAMS];
    struct test *tests; /* sorted by level */
    uint64_t *random;   /* if set, each level starts at a random value */
    int64_t work;       /* the walk pauses when this runs out */
    struct hone_config config;
};

struct group {
    uint64_t params;
    double total, valid;
    bool listed;
    uint64_t *rows; /* the valid combinations, as mixed-radix numbers; NULL if nothing restricts the group */
    struct walk *sampler;
};

struct hone_space {
    struct hone_binding binding;
    struct hone_space_options options;
    struct hone_values values[HONE_MAX_PARAMS];
    struct rule *rules;
    size_t rule_count;
    uint64_t selected; /* the parameters that selections restrict */
    bool empty;        /* whatever the parameters are */
    struct group groups[HONE_MAX_PARAMS];
    size_t group_count;
    bool measured;
    struct hone_space_size size;
    struct walk *cursor;
    struct hone_subset members; /* the valid configs, where the operation lists its own; then `cursor` is NULL */
    size_t next_member;         /* their cursor */
    struct hone_region region;
};

static inline uint64_t param_bit(size_t param)
{
    return UINT64_C(1) << param;
}

/* The positions of `params` as one mixed-radix number. */
static inline uint64_t pack_config(const struct hone_space *space, uint64_t params, const struct hone_config *config)
{
    uint64_t row = 0;
    for (; params; params &= params - 1) {
        int p = __builtin_ctzll(params);
        row = row * space->values[p].count + config->at[p];
    }
    return row;
}

/* A walk over whole groups: in declared order, or else in the order that prunes soonest. It lives in the space's
 * region. NULL when memory runs out. */
struct walk *hone_walk_new(struct hone_space *space, uint64_t params, bool declared_order);
void hone_walk_rewind(struct walk *walk);

/* Moves to the next valid combination. False at the end, or when `work` has run out, which leaves it at or below 0.
 * The space's binding must hold the walk's values, as it does unless something else has used it in between. */
bool hone_walk_next(struct walk *walk);

#endif
