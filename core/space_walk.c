#include "core/space_walk.h"

#include "core/random.h"

#include <math.h>

#define MAX_VERDICTS (1 << 22)

static double combinations(const struct hone_space *space, uint64_t params)
{
    double product = 1;
    for (; params; params &= params - 1)
        product *= space->values[__builtin_ctzll(params)].count;
    return product;
}

/* The shortest list in the rule that is nearest to being testable. */
static int next_to_prune(const struct hone_space *space, uint64_t left)
{
    uint64_t wanted = left & space->selected ? left & space->selected : left;
    double least = INFINITY;
    for (size_t r = 0; r < space->rule_count; r++) {
        uint64_t open = space->rules[r].params & left;
        if (open && combinations(space, open) < least) {
            least = combinations(space, open);
            wanted = open;
        }
    }
    int best = __builtin_ctzll(wanted);
    for (; wanted; wanted &= wanted - 1)
        if (space->values[__builtin_ctzll(wanted)].count < space->values[best].count)
            best = __builtin_ctzll(wanted);
    return best;
}

static int find_culprit(const struct walk *walk, int depth)
{
    const struct group *group = walk->space->groups;
    while (!(group->params & param_bit(walk->levels[depth].param)))
        group++;
    while (--depth >= 0 && !(group->params & param_bit(walk->levels[depth].param)))
        continue;
    return depth;
}

static struct test plan_test(struct hone_space *space, const struct rule *rule, uint64_t assigned, double *room)
{
    double cases = combinations(space, rule->params);
    bool remembers = combinations(space, assigned) > cases && cases <= *room;
    *room -= remembers ? cases : 0;
    return (struct test){ *rule, remembers ? hone_region_alloc(&space->region, (size_t)cases, 1) : NULL };
}

struct walk *hone_walk_new(struct hone_space *space, uint64_t params, bool declared_order)
{
    struct walk *walk = hone_region_alloc(&space->region, 1, sizeof *walk);
    struct test *tests = hone_region_alloc(&space->region, space->rule_count, sizeof *tests);
    double room = declared_order ? 0 : MAX_VERDICTS;
    size_t placed = 0;
    if (!walk || !tests)
        return NULL;
    walk->space = space;
    walk->tests = tests;
    for (uint64_t assigned = 0; assigned != params; walk->count++) {
        struct level *level = &walk->levels[walk->count];
        uint64_t left = params & ~assigned;
        level->param = declared_order ? __builtin_ctzll(left) : next_to_prune(space, left);
        level->assigned = assigned |= param_bit(level->param);
        level->culprit = find_culprit(walk, walk->count);
        level->first_rule = placed;
        for (size_t r = 0; r < space->rule_count; r++)
            if ((space->rules[r].params & param_bit(level->param)) && !(space->rules[r].params & ~assigned))
                tests[placed++] = plan_test(space, &space->rules[r], assigned, &room);
        level->end_rule = placed;
    }
    hone_walk_rewind(walk);
    return walk;
}

static void descend_to(struct walk *walk, int depth)
{
    struct level *level = &walk->levels[depth];
    uint32_t count = walk->space->values[level->param].count;
    walk->depth = depth;
    level->tried = 0;
    level->fruitful = false;
    level->start = walk->random ? (uint32_t)hone_random_below(walk->random, count) : 0;
}

void hone_walk_rewind(struct walk *walk)
{
    descend_to(walk, 0);
}

static bool passes(struct walk *walk, const struct level *level)
{
    const struct hone_space *space = walk->space;
    walk->work--;
    for (const struct test *test = walk->tests + level->first_rule; test < walk->tests + level->end_rule; test++) {
        unsigned char once = UNTESTED;
        unsigned char *verdict =
            test->verdicts ? &test->verdicts[pack_config(space, test->rule.params, &walk->config)] : &once;
        walk->work -= 2;
        if (*verdict == UNTESTED)
            *verdict = hone_expr_test(test->rule.expr, space->binding.slots, &walk->work) ? HOLDS : FAILS;
        if (*verdict == FAILS)
            return false;
    }
    if (!(space->selected & param_bit(level->param)))
        return true;
    walk->work -= (int64_t)space->binding.op->selection_count;
    return hone_selections_admit(space->binding.op, space->options.traits, space->binding.slots, level->assigned);
}

bool hone_walk_next(struct walk *walk)
{
    struct hone_space *space = walk->space;
    if (walk->count == 0)
        return walk->depth-- == 0;
    while (walk->depth >= 0 && walk->work > 0) {
        struct level *level = &walk->levels[walk->depth];
        struct hone_values values = space->values[level->param];
        if (level->tried == values.count) {
            /* After a dead end, only a change within the same group can help. */
            walk->depth = level->fruitful ? walk->depth - 1 : level->culprit;
            if (level->fruitful && walk->depth >= 0)
                walk->levels[walk->depth].fruitful = true;
            continue;
        }
        uint32_t at = level->start + level->tried++;
        at -= at >= values.count ? values.count : 0;
        walk->config.at[level->param] = at;
        space->binding.slots[HONE_SLOT_PARAMS + level->param] = values.items[at];
        if (!passes(walk, level))
            continue;
        if (walk->depth + 1 == walk->count)
            return level->fruitful = true;
        descend_to(walk, walk->depth + 1);
    }
    return false;
}
