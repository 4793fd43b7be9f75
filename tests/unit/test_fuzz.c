/* The fuzz targets without libFuzzer: their seeds and the findings that were kept, each value of those with another
 * type, and seeded mutations. A target aborts when a property fails, and leaves the input in the file that is named at
 * the start. */
#include "tests/fuzz/mutate.h"
#include "tests/support/test.h"

#include <glob.h>
#include <stdio.h>

#define MOST_CHANGES 3

static const struct campaign {
    const char *name;
    const struct fuzz_target *target;
    size_t mutations;
} campaigns[] = {
    { "request", &fuzz_request, 100 },      { "reply", &fuzz_reply, 1000 }, { "expression", &fuzz_expression, 2000 },
    { "operation", &fuzz_operation, 1000 }, { "t1", &fuzz_t1, 500 },        { "recording", &fuzz_recording, 1000 },
    { "shapes", &fuzz_shapes, 1000 },       { "plan", &fuzz_plan, 1000 },
};

static void read_input(const char *path, struct fuzz_text *text)
{
    FILE *file = fopen(path, "re");
    if (!file)
        give_up("cannot read %s", path);
    text->size = fread(text->bytes, 1, sizeof text->bytes, file);
    fclose(file);
    assert_in_range(text->size, 1, FUZZ_MAX_BYTES);
}

static void try_input(const void *target, const struct fuzz_text *text)
{
    fuzz_write("latest", (struct fuzz_input){ text->bytes, text->size });
    fuzz_run(target, text->bytes, text->size);
}

static void properties_hold(void **state)
{
    const struct campaign *campaign = *state;
    struct fuzz_mutator mutator = { .random = 1, .dictionary = campaign->target->dictionary };
    glob_t files;
    if (glob(format(HONE_SOURCE_DIR "/tests/fuzz/*/%s/*", campaign->name), 0, NULL, &files) != 0 || !files.gl_pathc)
        give_up("%s has no seeds", campaign->name);
    struct fuzz_text *inputs = kept_memory(files.gl_pathc * sizeof *inputs);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        read_input(files.gl_pathv[i], &inputs[i]);
        try_input(campaign->target, &inputs[i]);
        fuzz_retype_each(&inputs[i], try_input, campaign->target);
    }
    for (size_t i = 0; i < campaign->mutations; i++) {
        const struct fuzz_text *donor = &inputs[fuzz_below(&mutator, files.gl_pathc)];
        struct fuzz_text text = inputs[i % files.gl_pathc];
        mutator.donor = (struct fuzz_input){ donor->bytes, donor->size };
        for (size_t changes = 1 + fuzz_below(&mutator, MOST_CHANGES); changes > 0; changes--)
            fuzz_mutate(&mutator, &text);
        try_input(campaign->target, &text);
    }
    globfree(&files);
}

int main(void)
{
    struct CMUnitTest tests[HONE_COUNT(campaigns)];
    for (size_t i = 0; i < HONE_COUNT(campaigns); i++)
        tests[i] = (struct CMUnitTest){ campaigns[i].name, properties_hold, NULL, release_kept, (void *)&campaigns[i] };
    printf("If this aborts, the input is in %s\n", fuzz_path("latest").text);
    fflush(stdout);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
