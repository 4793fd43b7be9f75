/* The index of tuned shapes, against a scan of them all. */
#include "core/random.h"
#include "tests/support/made_up_store.h"

#include <math.h>

enum { STORED = 250 };
struct stored {
    int64_t problem, shape[HONE_MAX_DIMS]; /* the problem is 0 unless it has an answer in the family under test */
};

static void fill_family(struct stored *stored, uint64_t *seed)
{
    for (size_t i = 0; i < STORED; i++) {
        char *settings = hone_random_below(seed, 4) ? "'step': 1" : "'step': 2";
        bool other_family = strchr(settings, '2'), withdrawn = hone_random_below(seed, 5) == 0;
        for (size_t d = 0; d < made.op->shape_count; d++) {
            stored[i].shape[d] = random_size(seed, made.op->shape_count == 1 ? 52 : 8);
            settings = format("%s, '%s': %lld", settings, made.op->shape[d], (long long)stored[i].shape[d]);
        }
        int64_t problem = tuned(settings, HISTORY({ 1, 100 }));
        if (withdrawn)
            tuned(settings, HISTORY({ 1, -HONE_TRIAL_WRONG }));
        for (size_t earlier = 0; earlier < i; earlier++)
            stored[earlier].problem = stored[earlier].problem == problem ? 0 : stored[earlier].problem;
        stored[i].problem = other_family || withdrawn ? 0 : problem;
    }
}

/* Infinite for a shape that must not be found. */
static double distance_to(const struct stored *stored, const struct hone_problem *asked,
                          const struct hone_shape_range *range)
{
    double distance = stored->problem ? 0 : INFINITY;
    for (size_t d = 0; d < made.op->shape_count; d++)
        distance += stored->shape[d] < range->least[d] || stored->shape[d] > range->most[d]
                        ? INFINITY
                        : fabs(log2((double)stored->shape[d]) - log2((double)asked->shape[d]));
    return distance;
}

/* Returns how many neighbours there were. */
static size_t compare_with_a_scan(const struct stored *stored, uint64_t *seed)
{
    struct hone_problem asked = { .signature = made.op };
    struct hone_shape_range range = { 0 };
    struct hone_neighbours found = { 0 };
    struct hone_site site;
    bool taken[STORED] = { false };
    for (size_t d = 0; d < made.op->shape_count; d++) {
        asked.shape[d] = random_size(seed, made.op->shape_count == 1 ? 52 : 8);
        range.least[d] = 1 + (asked.shape[d] - 1) / random_size(seed, 9);
        range.most[d] = asked.shape[d] * random_size(seed, 9);
    }
    assert_ok(hone_store_site(made.catalog.store, &asked, &made.device, &site, &made.err));
    int64_t family = integer_at(got(hone_store_kin(made.catalog.store, &asked, site.model, &made.err)), "0.family");
    assert_ok(hone_store_nearest(made.catalog.store, family, &asked, &range, &found, &made.err));
    for (size_t rank = 0; rank < HONE_MAX_NEIGHBOURS; rank++) {
        double least = INFINITY, claimed = INFINITY;
        for (size_t i = 0; i < STORED; i++) {
            double distance = taken[i] ? INFINITY : distance_to(&stored[i], &asked, &range);
            least = fmin(least, distance);
            if (rank < found.count && stored[i].problem == found.items[rank].site.problem) {
                claimed = distance;
                taken[i] = true;
            }
        }
        assert_true(rank < found.count ? claimed - least < 1e-9 && fabs(found.items[rank].distance - least) < 1e-9
                                       : isinf(least));
    }
    return found.count;
}

static void the_index_agrees_with_a_scan(void **state)
{
    static const char *const sizes[] = { "'n'", "'n', 'b', 'k'", "'w', 'n', 'c', 'h', 'k', 'r'" };
    static struct stored stored[STORED];
    uint64_t seed = 2;
    for (size_t i = 0; i < HONE_COUNT(sizes); i++) {
        size_t neighbours = 0;
        declare(sizes[i], "");
        fill_family(stored, &seed);
        for (int asked = 0; asked < 100; asked++)
            neighbours += compare_with_a_scan(stored, &seed);
        assert_in_range(neighbours, 300, 800);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        answers_test(the_index_agrees_with_a_scan),
    };
    return cmocka_run_group_tests_name("shape index", tests, NULL, NULL);
}
