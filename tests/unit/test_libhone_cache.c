/* libhone's cache stays within its bounds, and never gives one key's entry for another. */
#include "client/library/cache.h"
#include "tests/support/test.h"

/* Each entry shares a source, whose count of users then says how many entries are alive. */
static struct hone_source *witness;
static struct hone_cache *cache;

static int setup(void **state)
{
    witness = hone_source_share("witness", "");
    cache = hone_cache_new();
    return 0;
}

static int teardown(void **state)
{
    hone_cache_free(cache);
    bool all_freed = witness->users == 1;
    hone_source_release(witness);
    return all_freed && hone_sources_bytes() == 0 ? 0 : -1;
}

static void add(int64_t size, uint64_t generation, size_t bytes, const char *source)
{
    struct hone_entry *entry = aligned_alloc(_Alignof(struct hone_entry), sizeof *entry);
    *entry = (struct hone_entry){
        .generation = generation, .source = hone_source_share(source, ""), .bytes = bytes, .references = 1
    };
    entry->answer.time_ns = (double)size;
    hone_cache_add(cache, entry, &(struct hone_entry_key){ { 1, 2 }, &size, 1 });
    hone_unhold(entry);
}

static struct hone_entry *find(uint64_t question, int64_t size)
{
    return hone_cache_find(cache, hone_holder(), &(struct hone_entry_key){ { 1, question }, &size, 1 });
}

static size_t count_found(int64_t sizes)
{
    size_t count = 0;
    for (int64_t size = 0; size < sizes; size++) {
        struct hone_entry *entry = find(2, size);
        assert_null(find(3, size));
        if (entry) {
            assert_int_equal(entry->answer.time_ns, size);
            hone_unhold(entry);
            count++;
        }
    }
    return count;
}

static void endless_shapes_fill_it_and_no_more(void **state)
{
    for (int64_t size = 0; size < 4 * HONE_CACHE_ENTRIES; size++) {
        add(size, 1, 1, "witness");
        if (size + 1 == HONE_CACHE_ENTRIES)
            assert_int_equal(count_found(HONE_CACHE_ENTRIES), HONE_CACHE_ENTRIES);
    }
    assert_in_range(witness->users - 1, HONE_CACHE_ENTRIES - 16, HONE_CACHE_ENTRIES);
    assert_int_equal(count_found(4 * HONE_CACHE_ENTRIES), witness->users - 1);
}

static void large_answers_and_sources_count_by_their_bytes(void **state)
{
    static char source[1 << 20];
    for (int64_t size = 0; size < 1000; size++)
        add(size, 1, sizeof source, "witness");
    assert_in_range(count_found(1000), 32, HONE_CACHE_BYTES / sizeof source + 1);
    memset(source, ' ', sizeof source - 1);
    for (int64_t size = 0; size < 100; size++) {
        source[size] = ';';
        add(1000 + size, 1, 1, source);
    }
    assert_in_range(hone_sources_bytes(), 1, HONE_CACHE_BYTES + 2 * sizeof source);
}

static void a_new_generation_frees_the_old_once_it_is_released(void **state)
{
    struct hone_entry *held[20];
    for (uint64_t generation = 0; generation < 1000; generation++) {
        add(7, generation, 1, "witness");
        for (size_t i = 0; generation == 5 && i < HONE_COUNT(held); i++)
            held[i] = find(2, 7);
    }
    for (size_t i = 0; i < HONE_COUNT(held); i++) {
        assert_int_equal(witness->users - 1, 2);
        assert_int_equal(held[i]->generation, 5);
        hone_unhold(held[i]);
    }
    assert_int_equal(witness->users - 1, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(endless_shapes_fill_it_and_no_more, setup, teardown),
        cmocka_unit_test_setup_teardown(large_answers_and_sources_count_by_their_bytes, setup, teardown),
        cmocka_unit_test_setup_teardown(a_new_generation_frees_the_old_once_it_is_released, setup, teardown),
    };
    return cmocka_run_group_tests_name("answer cache", tests, NULL, NULL);
}
