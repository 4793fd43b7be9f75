#include "tools/nightly/schedule.h"

#include "client/launch.h"
#include "tools/nightly/night.h"
#include "tools/output.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static enum hone_status read_plan(const char *path, struct hone_night_plan *plan, struct hone_error *err)
{
    HONE_TRY(hone_night_plan_read(path, plan, err));
    if (plan->start < 0)
        return hone_fail(err, HONE_INVALID, "%s: 'start' is missing; a scheduled plan needs one, such as \"02:30\"",
                         path);
    return HONE_OK;
}

static cJSON *entry_params(const char *path, const struct hone_night_plan *plan)
{
    char start[32];
    cJSON *params = cJSON_CreateObject();
    snprintf(start, sizeof start, "%02d:%02d", plan->start / 60, plan->start % 60);
    cJSON_AddStringToObject(params, "plan", path);
    cJSON_AddStringToObject(params, "name", plan->name);
    cJSON_AddStringToObject(params, "start", start);
    return params;
}

/* A stored date in this process's time zone, or "". */
static struct hone_label local_date(const cJSON *entry, const char *member)
{
    struct hone_label label = { "" };
    struct tm date = { 0 };
    if (strptime(hone_json_text(entry, member, ""), "%FT%TZ", &date))
        strftime(label.text, sizeof label.text, "%a %F %R %Z", localtime_r(&(time_t){ timegm(&date) }, &date));
    return label;
}

/* The run starts in the plan's folder, so a file's name is made absolute. */
static enum hone_status add_word(cJSON *words, const char *name, const cJSON *value, struct hone_error *err)
{
    char *word, here[PATH_MAX] = "";
    int length;
    if (strcmp(name, "--junit") == 0 && value->valuestring[0] != '/' && !getcwd(here, sizeof here))
        return hone_fail(err, HONE_IO, "cannot find the current directory: %m");
    if (cJSON_IsString(value))
        length = asprintf(&word, "%s=%s%s%s", name, here, here[0] ? "/" : "", value->valuestring);
    else if (cJSON_IsNumber(value))
        length = asprintf(&word, "%s=%.15g", name, value->valuedouble);
    else
        length = asprintf(&word, "%s", name);
    if (length < 0)
        return hone_no_memory(err);
    cJSON_AddItemToArray(words, cJSON_CreateString(word));
    free(word);
    return HONE_OK;
}

static enum hone_status spell_options(const struct cli *cli, cJSON *words, struct hone_error *err)
{
    const cJSON *option, *item;
    cJSON_ArrayForEach (option, cli->options) {
        if (strcmp(option->string, "--json") == 0 || strcmp(option->string, "--dry-run") == 0)
            continue;
        if (!cJSON_IsArray(option))
            HONE_TRY(add_word(words, option->string, option, err));
        cJSON_ArrayForEach (item, option)
            HONE_TRY(add_word(words, option->string, item, err));
    }
    return HONE_OK;
}

static void show_added(const cJSON *entry)
{
    cli_print(stdout, "%s runs every day at %s, next on %s\n", hone_json_text(entry, "name", ""),
              hone_json_text(entry, "start", ""), local_date(entry, "next_start").text);
}

static enum hone_status add_plan(struct cli *cli, struct hone_night_plan *plan, struct hone_error *err)
{
    HONE_TRY(read_plan(cli->args[1], plan, err));
    HONE_TRY(cli_night_check(cli, plan, err));
    cJSON *params = entry_params(plan->path, plan);
    enum hone_status status = spell_options(cli, cJSON_AddArrayToObject(params, "options"), err);
    if (status == HONE_OK && !hone_json_flag(cli->options, "--dry-run"))
        return cli_query(cli, "schedule_add", params, show_added, err);
    if (status == HONE_OK && cli->json)
        cli_print_json(params);
    else if (status == HONE_OK)
        cli_print(stdout, "%s would run every day at %s\n", plan->name, hone_json_text(params, "start", ""));
    cJSON_Delete(params);
    return status;
}

enum hone_status cli_schedule_add(struct cli *cli, struct hone_error *err)
{
    struct hone_night_plan plan;
    enum hone_status status = add_plan(cli, &plan, err);
    hone_night_plan_clear(&plan);
    return status;
}

/* Tells the daemon if the file's name or start is no longer the entry's. */
static enum hone_status follow_entry(struct cli *cli, const cJSON *entry, struct hone_error *err)
{
    struct hone_night_plan plan;
    const char *path = hone_json_text(entry, "plan", "");
    cJSON *params = NULL, *updated = NULL;
    enum hone_status status = read_plan(path, &plan, err);
    if (status == HONE_OK)
        params = entry_params(path, &plan);
    if (params && (strcmp(plan.name, hone_json_text(entry, "name", "")) != 0 ||
                   !hone_json_is(params, "start", hone_json_text(entry, "start", ""))))
        status = cli_call(cli, "schedule_update", params, &updated, err);
    if (updated)
        cli_note("%s has been edited; it now runs as %s at %s", path, plan.name, hone_json_text(updated, "start", ""));
    cJSON_Delete(updated);
    cJSON_Delete(params);
    hone_night_plan_clear(&plan);
    return status;
}

/* Of every entry if `only` is NULL. */
static enum hone_status follow_entries(struct cli *cli, const char *only, struct hone_error *err)
{
    cJSON *schedule;
    const cJSON *entry;
    struct hone_error fault;
    HONE_TRY(cli_call(cli, "schedule", NULL, &schedule, err));
    cJSON_ArrayForEach (entry, hone_json_get(schedule, "plans"))
        if ((!only || strcmp(only, hone_json_text(entry, "plan", "")) == 0) &&
            follow_entry(cli, entry, &fault) != HONE_OK)
            cli_note("%s stays scheduled as it was, but %s", hone_json_text(entry, "name", ""), fault.message);
    cJSON_Delete(schedule);
    return HONE_OK;
}

void cli_schedule_follow_edits(struct cli *cli)
{
    struct hone_paths paths;
    struct hone_error err;
    if (hone_paths_find(&paths, NULL, &err) == HONE_OK && hone_remote_is_scheduled(&paths) &&
        follow_entries(cli, cli->args[1], &err) != HONE_OK)
        cli_note("%s", err.message);
}

static void show_schedule(const cJSON *result)
{
    struct cli_table table = { .headings = { "name", "next start", "last run", "outcome", "plan", "options" } };
    const cJSON *entry, *option, *plans = hone_json_get(result, "plans");
    cJSON_ArrayForEach (entry, plans) {
        char options[512] = "";
        cJSON_ArrayForEach (option, hone_json_get(entry, "options"))
            hone_append(options, sizeof options, "%s%s", options[0] ? " " : "", option->valuestring);
        cli_cell(&table, "%s", hone_json_text(entry, "name", ""));
        cli_cell(&table, "%s", local_date(entry, "next_start").text);
        cli_cell(&table, "%s", hone_json_get(entry, "last_start") ? local_date(entry, "last_start").text : "never");
        cli_cell(&table, "%s", hone_json_text(entry, "outcome", ""));
        cli_cell(&table, "%s", hone_json_text(entry, "plan", ""));
        cli_cell(&table, "%s", options);
    }
    cli_table_flush(&table);
    cJSON_ArrayForEach (entry, plans)
        if (hone_json_get(entry, "message"))
            cli_print(stdout, "\n%s: %s\n", hone_json_text(entry, "name", ""), hone_json_text(entry, "message", ""));
    if (cJSON_GetArraySize(plans) == 0)
        cli_note("no plan is scheduled; 'hone nightly add PLAN' adds one");
}

enum hone_status cli_schedule_list(struct cli *cli, struct hone_error *err)
{
    HONE_TRY(follow_entries(cli, NULL, err));
    return cli_query(cli, "schedule", NULL, show_schedule, err);
}

/* A name comes before a file that happens to be called the same. The file need not exist any more. */
static enum hone_status find_name(const cJSON *plans, const char *word, const char **name, struct hone_error *err)
{
    const char *names[64];
    char path[2 * PATH_MAX] = "";
    size_t count = 0;
    const cJSON *entry;
    if (!realpath(word, path)) {
        if (word[0] == '/' || !getcwd(path, PATH_MAX))
            path[0] = '\0';
        hone_append(path, sizeof path, "%s%s", path[0] ? "/" : "", word);
    }
    *name = NULL;
    cJSON_ArrayForEach (entry, plans) {
        const char *own = hone_json_text(entry, "name", "");
        if (strcmp(word, own) == 0 || (!*name && strcmp(path, hone_json_text(entry, "plan", "")) == 0))
            *name = own;
        if (count < HONE_COUNT(names))
            names[count++] = own;
    }
    return *name ? HONE_OK
                 : hone_fail(err, HONE_NOT_FOUND, "'%s' is not a scheduled plan; %s", word,
                             count ? hone_suggest(word, names, count).text : "there are none");
}

static void show_removed(const cJSON *removed)
{
    cli_print(stdout, "%s is no longer scheduled%s\n", hone_json_text(removed, "name", ""),
              hone_json_flag(removed, "running") ? ", and its run is told to end" : "");
}

enum hone_status cli_schedule_remove(struct cli *cli, struct hone_error *err)
{
    cJSON *schedule;
    const char *name;
    if (hone_json_flag(cli->options, "--dry-run"))
        return hone_fail(err, HONE_INVALID, "'nightly remove' does not take --dry-run");
    HONE_TRY(cli_call(cli, "schedule", NULL, &schedule, err));
    enum hone_status status = find_name(hone_json_get(schedule, "plans"), cli->args[1], &name, err);
    if (status == HONE_OK) {
        cJSON *params = cJSON_CreateObject();
        cJSON_AddStringToObject(params, "name", name);
        status = cli_query(cli, "schedule_remove", params, show_removed, err);
    }
    cJSON_Delete(schedule);
    return status;
}
