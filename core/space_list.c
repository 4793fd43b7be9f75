/* Counts, lists and samples a space. Work is counted in expression terms, of which a core does some 10^8 a second. */
#include "core/random.h"
#include "core/space_walk.h"

#include <stdlib.h>
#include <string.h>

#define LIST_WORK INT64_C(40000000)
#define PATIENT_WORK INT64_C(1000000000)
#define MAX_ROWS (1 << 21)
#define ESTIMATE_DRAWS 20000
#define REJECTION_DRAWS 200
#define SAMPLING_WALKS 400
#define SAMPLING_WORK 100000

static void unpack(const struct hone_space *space, const struct group *group, uint64_t index,
                   struct hone_config *config)
{
    uint64_t row = group->rows ? group->rows[index] : index;
    for (uint64_t params = group->params; params;) {
        int p = 63 - __builtin_clzll(params);
        uint32_t count = space->values[p].count;
        uint64_t rest = row >> 32 ? row / count : (uint32_t)row / count; /* The narrow division is much cheaper. */
        config->at[p] = (uint32_t)(row - rest * count);
        row = rest;
        params &= ~param_bit(p);
    }
}

/* Draws the group's values blindly, and says whether they happen to be valid. */
static bool draw(struct hone_space *space, const struct group *group, uint64_t *random, struct hone_config *config,
                 int64_t *work)
{
    struct hone_value *slots = space->binding.slots;
    for (uint64_t params = group->params; params; params &= params - 1) {
        int p = __builtin_ctzll(params);
        config->at[p] = (uint32_t)hone_random_below(random, space->values[p].count);
        slots[HONE_SLOT_PARAMS + p] = space->values[p].items[config->at[p]];
    }
    for (size_t r = 0; r < space->rule_count; r++)
        if ((space->rules[r].params & group->params) && !hone_expr_test(space->rules[r].expr, slots, work))
            return false;
    return hone_selections_admit(space->binding.op, space->options.traits, slots, group->params);
}

static void estimate(struct hone_space *space, struct group *group)
{
    struct hone_config config;
    uint64_t random = 0;
    int hits = 0, draws = 0;
    for (int64_t work = LIST_WORK; draws < ESTIMATE_DRAWS && work > 0; draws++)
        hits += draw(space, group, &random, &config, &work);
    double guess = group->total * hits / draws;
    group->valid = guess > group->valid ? guess : group->valid + 1;
}

static bool is_restricted(const struct hone_space *space, const struct group *group)
{
    for (size_t r = 0; r < space->rule_count; r++)
        if (space->rules[r].params & group->params)
            return true;
    return space->selected & group->params;
}

/* Returns whether the count is exact. */
static bool measure_group(struct hone_space *space, struct group *group, int64_t work)
{
    group->total = 1;
    for (uint64_t params = group->params; params; params &= params - 1)
        group->total *= space->values[__builtin_ctzll(params)].count;
    if (!is_restricted(space, group)) {
        group->valid = group->total;
        return group->listed = true;
    }
    struct walk *walk = group->sampler = hone_walk_new(space, group->params, false);
    size_t count = 0;
    group->listed = walk && group->total < 0x1p63;
    if (walk)
        walk->work = work;
    for (; walk && (group->listed || space->options.patient) && hone_walk_next(walk); count++) {
        group->listed = group->listed && count < MAX_ROWS && hone_grow(&group->rows, count, sizeof *group->rows);
        if (group->listed)
            group->rows[count] = pack_config(space, group->params, &walk->config);
    }
    bool exact = walk && walk->depth < 0;
    group->valid = (double)count;
    group->listed &= exact;
    if (!group->listed) {
        free(group->rows);
        group->rows = NULL;
    }
    if (!exact)
        estimate(space, group);
    return exact;
}

struct hone_space_size hone_space_size(struct hone_space *space)
{
    if (space->measured)
        return space->size;
    int64_t work = space->options.patient ? PATIENT_WORK : LIST_WORK;
    space->size = (struct hone_space_size){ .total = 1, .valid = !space->empty, .exact = true, .indexed = true };
    for (struct group *group = space->groups; group < space->groups + space->group_count; group++) {
        if (!measure_group(space, group, work)) {
            space->size.exact = false;
            work /= 4; /* which bounds the whole, however many groups are too large */
        }
        space->size.total *= group->total;
        space->size.valid *= group->valid;
        space->size.indexed &= group->listed && space->size.valid < 0x1p53;
    }
    space->size.exact |= space->size.valid == 0;
    space->measured = true;
    return space->size;
}

static bool advance(struct hone_space *space, int64_t work, struct hone_config *config)
{
    struct walk *cursor = space->cursor;
    if (!cursor) {
        bool left = space->next_member < space->members.count;
        if (left)
            hone_space_pick(space, space->next_member++, config);
        return left;
    }
    hone_space_bind(space, &cursor->config);
    cursor->work = work;
    bool found = !space->empty && hone_walk_next(cursor);
    *config = cursor->config;
    return found;
}

bool hone_space_first(struct hone_space *space, struct hone_config *config)
{
    space->next_member = 0;
    if (space->cursor)
        hone_walk_rewind(space->cursor);
    return advance(space, space->options.patient ? PATIENT_WORK : LIST_WORK, config);
}

bool hone_space_next(struct hone_space *space, struct hone_config *config)
{
    return advance(space, space->options.patient ? PATIENT_WORK : LIST_WORK, config);
}

bool hone_space_gave_up(const struct hone_space *space)
{
    return !space->empty && space->cursor && space->cursor->work <= 0 && space->cursor->depth >= 0;
}

void hone_space_pick(struct hone_space *space, uint64_t index, struct hone_config *config)
{
    *config = (struct hone_config){ 0 };
    if (space->members.rows)
        memcpy(config->at, hone_subset_row(space->members, index), space->members.width * sizeof config->at[0]);
    for (const struct group *group = space->groups; group < space->groups + space->group_count; group++) {
        unpack(space, group, index % (uint64_t)group->valid, config);
        index /= (uint64_t)group->valid;
    }
}

/* Rejection is uniform; where valid configs are too rare for it, a walk from random values finds them. */
static bool sample_unlisted(struct hone_space *space, const struct group *group, uint64_t *random,
                            struct hone_config *config)
{
    struct walk *walk = group->sampler;
    bool found = false;
    int64_t work = LIST_WORK;
    for (int i = 0; i < REJECTION_DRAWS && work > 0; i++)
        if (draw(space, group, random, config, &work))
            return true;
    for (int i = 0; walk && !found && i < SAMPLING_WALKS && work > 0; i++) {
        walk->random = random;
        int64_t allowed = walk->work = (int64_t)SAMPLING_WORK << (i % 50 == 49 ? 6 : 0);
        hone_walk_rewind(walk);
        found = hone_walk_next(walk);
        work -= allowed - walk->work;
    }
    for (int depth = 0; found && depth < walk->count; depth++)
        config->at[walk->levels[depth].param] = walk->config.at[walk->levels[depth].param];
    return found;
}

bool hone_space_sample(struct hone_space *space, uint64_t *random, struct hone_config *config)
{
    *config = (struct hone_config){ 0 };
    if (hone_space_size(space).valid == 0)
        return false;
    if (space->members.rows)
        hone_space_pick(space, hone_random_below(random, space->members.count), config);
    for (const struct group *group = space->groups; group < space->groups + space->group_count; group++) {
        if (group->listed)
            unpack(space, group, hone_random_below(random, (uint64_t)group->valid), config);
        else if (!sample_unlisted(space, group, random, config))
            return false;
    }
    return true;
}
