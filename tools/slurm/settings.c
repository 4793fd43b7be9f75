#include "tools/slurm/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_SHARDS 4
#define DEFAULT_RETRIES 2
#define MAX_RETRIES 10

/* Those that would keep us from following the array, or from finding its logs. sbatch takes abbreviations, and a
 * letter may follow others that have no value. */
static bool is_reserved(const char *option)
{
    static const char *const names[] = { "--array", "--chdir",   "--clusters",  "--error", "--output",
                                         "--quiet", "--requeue", "--test-only", "--wait",  "--wrap" };
    if (option[1] != '-')
        return strspn(option + 1 + strspn(option + 1, "HOsv"), "aDMeoQW") > 0;
    for (size_t i = 0; i < HONE_COUNT(names); i++)
        if (strncmp(option, names[i], strcspn(option, "=")) == 0)
            return true;
    return false;
}

static enum hone_status add_options(struct slurm_settings *settings, const cJSON *options, struct hone_error *err)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, options) {
        const char *option = cJSON_GetStringValue(item);
        if (!option)
            return hone_fail(err, HONE_INVALID, "each must be a string, such as \"--qos=low\"");
        if (option[0] != '-' || !option[1] || strcmp(option, "--") == 0)
            return hone_fail(err, HONE_INVALID, "'%s' is not an option; give each with its value, as in --qos=low",
                             option);
        if (is_reserved(option))
            return hone_fail(err, HONE_INVALID, "'%s' cannot be passed on, since hone must follow the array itself",
                             option);
        if (settings->option_count == SLURM_MAX_OPTIONS)
            return hone_fail(err, HONE_INVALID, "there are more than %d options", SLURM_MAX_OPTIONS);
        settings->options[settings->option_count++] = option;
    }
    return HONE_OK;
}

static enum hone_status check_range(const cJSON *object, const char *key, int least, int most, struct hone_error *err)
{
    const cJSON *item = hone_json_get(object, key);
    if (item && (!hone_json_is_integer(item) || item->valuedouble < least || item->valuedouble > most))
        return hone_fail(err, HONE_INVALID, "'%s' must be a whole number from %d to %d", key, least, most);
    return HONE_OK;
}

static enum hone_status read_plan(const cJSON *slurm, struct slurm_settings *settings, struct hone_error *err)
{
    static const struct hone_field fields[] = {
        { "shards", cJSON_Number, false }, { "retries", cJSON_Number, false }, { "partition", cJSON_String, false },
        { "gres", cJSON_String, false },   { "sbatch", cJSON_Array, false },   { "work_dir", cJSON_String, false },
    };
    HONE_TRY(hone_json_check(slurm, fields, HONE_COUNT(fields), err));
    HONE_TRY(check_range(slurm, "shards", 1, SLURM_MAX_SHARDS, err));
    HONE_TRY(check_range(slurm, "retries", 0, MAX_RETRIES, err));
    HONE_TRY_IN(add_options(settings, hone_json_get(slurm, "sbatch"), err), err, "sbatch");
    return HONE_OK;
}

/* The option is relative to the current folder, and the plan's field to the plan's, which is the default. */
static enum hone_status find_work_dir(const struct cli *cli, const struct hone_night_plan *plan, char path[PATH_MAX],
                                      struct hone_error *err)
{
    const char *option = hone_json_text(cli->options, "--work-dir", NULL);
    const char *given = option ? option : hone_json_text(plan->slurm, "work_dir", "");
    char base[PATH_MAX] = "";
    if (given[0] != '/' && !option)
        snprintf(base, sizeof base, "%.*s", (int)(strrchr(plan->path, '/') - plan->path), plan->path);
    else if (given[0] != '/' && !getcwd(base, sizeof base))
        return hone_fail(err, HONE_IO, "cannot find the current folder: %m");
    if (snprintf(path, PATH_MAX, "%s%s%s", base, given[0] && given[0] != '/' ? "/" : "", given) >= PATH_MAX / 2)
        return hone_fail(err, HONE_INVALID, "the work folder's path, %.60s..., is too long", path);
    return HONE_OK;
}

/* sbatch obeys both variables, and squeue and scancel only the second. Of several clusters, sbatch would choose one. */
static enum hone_status check_cluster(struct hone_error *err)
{
    const char *submitted = getenv("SBATCH_CLUSTERS"), *followed = getenv("SLURM_CLUSTERS");
    if (submitted && submitted[0] && strcmp(submitted, followed ? followed : "") != 0)
        return hone_fail(err, HONE_INVALID,
                         "SBATCH_CLUSTERS would send the array where hone does not look; "
                         "name the cluster in SLURM_CLUSTERS instead");
    if (followed && (strchr(followed, ',') || strcasecmp(followed, "all") == 0))
        return hone_fail(err, HONE_INVALID, "SLURM_CLUSTERS must name one cluster, so that hone can follow the array");
    return HONE_OK;
}

enum hone_status slurm_settings_read(const struct cli *cli, const struct hone_night_plan *plan,
                                     struct slurm_settings *settings, struct hone_error *err)
{
    const cJSON *slurm = plan->slurm, *options = cli->options;
    *settings = (struct slurm_settings){ .name = plan->name };
    if (slurm)
        HONE_TRY_IN(read_plan(slurm, settings, err), err, "%s: slurm", plan->path);
    HONE_TRY(check_cluster(err));
    HONE_TRY(check_range(options, "--shards", 1, SLURM_MAX_SHARDS, err));
    HONE_TRY_IN(add_options(settings, hone_json_get(options, "--sbatch"), err), err, "--sbatch");
    settings->shards = (size_t)hone_json_number(options, "--shards", hone_json_number(slurm, "shards", DEFAULT_SHARDS));
    settings->retries = (int)hone_json_number(slurm, "retries", DEFAULT_RETRIES);
    settings->partition = hone_json_text(options, "--partition", hone_json_text(slurm, "partition", NULL));
    settings->gres = hone_json_text(options, "--gres", hone_json_text(slurm, "gres", NULL));
    return find_work_dir(cli, plan, settings->work_dir, err);
}

enum hone_status cli_slurm_check(const struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err)
{
    struct slurm_settings settings;
    return slurm_settings_read(cli, plan, &settings, err);
}
