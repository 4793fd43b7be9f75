/* tests/fuzz/mutate.h: seeded changes to an input that mostly leave it well formed. cJSON tells libFuzzer nothing of
 * its coverage, so changes of single bytes would seldom get past it. */
#ifndef HONE_TESTS_FUZZ_MUTATE_H
#define HONE_TESTS_FUZZ_MUTATE_H

#include "core/random.h"
#include "tests/fuzz/fuzz.h"

struct fuzz_text {
    char bytes[FUZZ_MAX_BYTES + 1];
    size_t size;
};

struct fuzz_mutator {
    uint64_t random;
    const char *dictionary;
    struct fuzz_input donor; /* another input, to take parts from; it needs no zero byte */
};

/* Changes a JSON value that starts a line, as a rule; or else the text. */
void fuzz_mutate(struct fuzz_mutator *mutator, struct fuzz_text *text);

/* retype.c: visits `text` with each value of its JSON in turn made a list, an object, another scalar and null. */
typedef void fuzz_visitor(const void *context, const struct fuzz_text *text);
void fuzz_retype_each(const struct fuzz_text *text, fuzz_visitor *visit, const void *context);

/* mutate_text.c */

static inline size_t fuzz_below(struct fuzz_mutator *mutator, size_t bound)
{
    return hone_random_below(&mutator->random, bound);
}

/* One of `words`, each of which has a space after it. */
struct hone_label fuzz_pick_word(struct fuzz_mutator *mutator, const char *words);

/* A number at the edge of some type or limit, as JSON. */
struct hone_label fuzz_pick_number(struct fuzz_mutator *mutator);

/* Puts `piece` in the place of `length` bytes at `at`, if it fits. */
void fuzz_splice(struct fuzz_text *text, size_t at, size_t length, struct fuzz_input piece);
void fuzz_mutate_text(struct fuzz_mutator *mutator, struct fuzz_text *text);

#endif
