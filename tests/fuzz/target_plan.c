/* What is written to set hone up: a nightly plan with its part for Slurm, hone.conf, and a simulated chip. */
#include "backends/sim/chip.h"
#include "proto/settings.h"
#include "tests/fuzz/fuzz.h"
#include "tools/slurm/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The plan in its one way of writing, less the suites that are at fault, which are also taken out of `plan`. */
static struct fuzz_path write_again(struct hone_night_plan *plan)
{
    const cJSON *option;
    cJSON *json = cJSON_CreateObject(), *suites = cJSON_AddArrayToObject(json, "suites");
    cJSON_AddNumberToObject(json, "window", plan->window);
    for (cJSON *suite = plan->suites->child, *next; suite; suite = next) {
        next = suite->next;
        if (hone_json_get(suite, "fault")) {
            fuzz_check(hone_json_text(suite, "fault", "")[0], "a suite is at fault for no reason");
            cJSON_Delete(cJSON_DetachItemViaPointer(plan->suites, suite));
            continue;
        }
        cJSON *copy = hone_json_push_object(suites);
        cJSON_ArrayForEach (option, hone_json_get(suite, "options"))
            hone_json_put_copy(copy, option->string, option);
        cJSON_ArrayForEach (option, suite)
            if (!cJSON_IsObject(option) && (!cJSON_IsArray(option) || option->child))
                hone_json_put_copy(copy, option->string, option);
    }
    char *text = hone_json_print(json, NULL);
    struct fuzz_path path = fuzz_write("again.json", (struct fuzz_input){ text, strlen(text) });
    free(text);
    cJSON_Delete(json);
    return path;
}

static void check_suites(struct hone_night_plan *plan)
{
    struct hone_night_plan again;
    struct hone_error err;
    struct fuzz_path path = write_again(plan);
    if (!plan->suites->child || !fuzz_survives_wire(plan->suites))
        return;
    fuzz_check(hone_night_plan_read(path.text, &again, &err) == HONE_OK, "written again: %s", err.message);
    for (const cJSON *suite = plan->suites->child, *other = again.suites->child; suite;
         suite = suite->next, other = other->next)
        fuzz_check(other && cJSON_Compare(hone_json_get(suite, "devices"), hone_json_get(other, "devices"), true) &&
                       cJSON_Compare(hone_json_get(suite, "settings"), hone_json_get(other, "settings"), true),
                   "written again, a suite becomes %s", hone_json_print(other, NULL));
    hone_night_plan_clear(&again);
}

static void check_plan(const char *path)
{
    struct hone_night_plan plan;
    struct slurm_settings slurm;
    struct hone_error err = { 0 };
    if (fuzz_accepts(hone_night_plan_read(path, &plan, &err) == HONE_OK, &err)) {
        fuzz_check(plan.name[0] && plan.window > 0 && isfinite(plan.window) && plan.start >= -1 && plan.start < 24 * 60,
                   "'%s' starts at minute %d, for %g s", plan.name, plan.start, plan.window);
        if (fuzz_accepts(slurm_settings_read(&(struct cli){ 0 }, &plan, &slurm, &err) == HONE_OK, &err))
            fuzz_check(slurm.shards >= 1 && slurm.shards <= SLURM_MAX_SHARDS, "there are %zu shards", slurm.shards);
        check_suites(&plan);
    }
    hone_night_plan_clear(&plan);
}

static char *print_settings(const struct hone_settings *settings)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    hone_settings_print(settings, out);
    fclose(out);
    return text;
}

/* What `honed --check` prints is a config file with the same meaning. */
static void check_settings(const char *path)
{
    struct hone_settings settings;
    struct hone_error err = { 0 };
    if (!fuzz_accepts(hone_settings_read(&settings, path, true, &err) == HONE_OK, &err))
        return;
    char *text = print_settings(&settings);
    struct fuzz_path printed = fuzz_write("again.conf", (struct fuzz_input){ text, strlen(text) });
    fuzz_check(hone_settings_read(&settings, printed.text, true, &err) == HONE_OK, "once printed: %s", err.message);
    char *again = print_settings(&settings);
    fuzz_check(strcmp(text, again) == 0, "%sis read as\n%s", text, again);
    free(again);
    free(text);
}

static void check_chip(struct fuzz_input input)
{
    struct hone_chip chip = { 0 };
    struct hone_error err = { 0 };
    cJSON *json = hone_json_parse(input.text, input.size, &err);
    if (fuzz_accepts(json && hone_chip_parse("lab", json, &chip, &err) == HONE_OK, &err)) {
        double ns = hone_chip_observe(&chip, &(struct hone_chip_state){ 0 }, 1000);
        fuzz_check(chip.cores >= 1 && chip.cores <= HONE_MAX_CORES && ns >= 0,
                   "on %zu cores, a microsecond takes %g ns", chip.cores, ns);
    }
    cJSON_Delete(json);
}

static void run(struct fuzz_input input)
{
    struct fuzz_path path = fuzz_write("plan.json", input);
    check_plan(path.text);
    check_settings(path.text);
    check_chip(input);
}

const struct fuzz_target fuzz_plan = {
    run,
    "name start window suites misses report junit slurm operations shapes settings devices weight space kernels params "
    "kernel_type deterministic trials strategy seed transfer verify timeout build_timeout shards retries partition "
    "gres sbatch work_dir --qos=low --array -o gemm plan.json , 23:59 :00 1h30m 250ms min log_level cache_size keep "
    "debug warn GiB M T days weeks y = : # ; ' \" \n \r\n \xef\xbb\xbf like 910b1 910b2 lab summary cores mhz l1_kib "
    "hbm_mib line_bytes noise sigma ramp slowdown seconds driver conditions night drift faults shape config result "
    "wrong crash compile "
};
