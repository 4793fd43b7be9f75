/* The commands about the daemon itself and what it offers. */
#include "client/launch.h"
#include "proto/presence.h"
#include "tools/cli.h"
#include "tools/metrics.h"
#include "tools/output.h"

#include <stdlib.h>
#include <string.h>

#define MAX_LISTED_VALUES 16

static void show_devices(const cJSON *result)
{
    struct cli_table table = { .headings = { "device", "type", ">units", ">memory", "name", "note" } };
    const cJSON *device;
    cJSON_ArrayForEach (device, hone_json_get(result, "devices")) {
        const char *id = hone_json_text(device, "id", "");
        char note[32] = "";
        if (strcmp(id, hone_json_text(result, "default", "")) == 0)
            hone_append_item(note, sizeof note, "default");
        if (hone_json_flag(device, "simulated"))
            hone_append_item(note, sizeof note, "simulated");
        cli_cell(&table, "%s", id);
        cli_cell(&table, "%s", hone_json_text(device, "type", ""));
        cli_cell(&table, "%.0f", hone_json_number(device, "compute_units", 0));
        cli_cell(&table, "%s", hone_format_bytes(hone_json_number(device, "memory_size", 0)).text);
        cli_cell(&table, "%s", hone_json_text(device, "name", ""));
        cli_cell(&table, "%s", note);
    }
    cli_table_flush(&table);
}

enum hone_status cli_devices(struct cli *cli, struct hone_error *err)
{
    cJSON *result;
    const cJSON *reason;
    HONE_TRY(cli_call(cli, "devices", NULL, &result, err));
    (cli->json ? cli_print_json : show_devices)(result);
    cJSON_ArrayForEach (reason, hone_json_get(result, "absent"))
        if (cJSON_IsString(reason))
            cli_note("%s", reason->valuestring);
    cJSON_Delete(result);
    return HONE_OK;
}

static void show_value(const cJSON *value)
{
    char *printed = cJSON_IsString(value) ? NULL : hone_json_print(value, NULL);
    cli_print(stdout, "%s", printed ? printed : value->valuestring);
    free(printed);
}

static void show_list(const cJSON *choices)
{
    const cJSON *value;
    int count = 0;
    cJSON_ArrayForEach (value, choices) {
        if (count++ > 0)
            putchar(',');
        if (count > MAX_LISTED_VALUES) {
            printf("... (%d values)", cJSON_GetArraySize(choices));
            break;
        }
        show_value(value);
    }
}

/* As --param takes them: "MR=1,2,4". */
static void show_choices(const cJSON *choices)
{
    if (choices->string)
        cli_print(stdout, "%s=", choices->string);
    if (hone_json_get(choices, "dtypes")) {
        show_list(hone_json_get(choices, "dtypes"));
        putchar(':');
        show_list(hone_json_get(choices, "layouts"));
    } else if (cJSON_IsArray(choices) && choices->child) {
        show_list(choices);
    } else {
        show_value(choices);
    }
}

static void show_members(const cJSON *op, const char *key)
{
    const cJSON *item, *members = hone_json_get(op, key);
    if (!members || !members->child)
        return;
    printf("  %-10s", key);
    cJSON_ArrayForEach (item, members) {
        putchar(' ');
        show_choices(item);
    }
    putchar('\n');
}

static void show_ops(const cJSON *result)
{
    const cJSON *op;
    cJSON_ArrayForEach (op, hone_json_get(result, "ops")) {
        const char *summary = hone_json_text(op, "summary", "");
        cli_print(stdout, "%s %s (%s, %s)%s%s\n", hone_json_text(op, "op", ""), hone_json_text(op, "name", ""),
                  hone_json_text(op, "backend", ""), hone_json_flag(op, "builtin") ? "built in" : "from a file",
                  summary[0] ? ": " : "", summary);
        show_members(op, "shape");
        show_members(op, "tensors");
        show_members(op, "attributes");
        show_members(op, "params");
        if (op->next)
            putchar('\n');
    }
}

enum hone_status cli_ops(struct cli *cli, struct hone_error *err)
{
    return cli_query(cli, "ops", NULL, show_ops, err);
}

static void show_status(const cJSON *result)
{
    static const char *const paths[] = { "socket", "store", "log" };
    const char *settings = hone_json_text(result, "driver_settings", "");
    cli_print(stdout, "daemon  honed %s, protocol %.0f, process %.0f\n", hone_json_text(result, "version", "?"),
              hone_json_number(result, "protocol", 0), hone_json_number(result, "pid", 0));
    printf("jobs    %.0f running, %.0f queued\n", hone_json_number(result, "running", 0),
           hone_json_number(result, "queued", 0));
    for (size_t i = 0; i < HONE_COUNT(paths); i++)
        cli_print(stdout, "%-7s %s\n", paths[i], hone_json_text(result, paths[i], ""));
    if (settings[0])
        cli_print(stdout, "driver  %s\n", settings);
    if (hone_json_get(result, "store_error"))
        cli_print(stdout, "error   %s\n", hone_json_text(result, "store_error", ""));
}

enum hone_status cli_status(struct cli *cli, struct hone_error *err)
{
    if (hone_json_flag(cli->options, "--prometheus"))
        return cli->json ? hone_fail(err, HONE_INVALID, "give --prometheus or --json, not both")
                         : cli_print_metrics(err);
    return cli_query(cli, "status", NULL, show_status, err);
}

static int count_scheduled(struct cli *cli)
{
    struct hone_error ignored;
    cJSON *schedule = NULL;
    (void)hone_remote_call(&cli->remote, "schedule", NULL, &schedule, &ignored);
    int count = cJSON_GetArraySize(hone_json_get(schedule, "plans"));
    cJSON_Delete(schedule);
    return count;
}

enum hone_status cli_stop(struct cli *cli, struct hone_error *err)
{
    struct hone_paths paths;
    enum hone_presence presence;
    cJSON *result;
    HONE_TRY(hone_paths_find(&paths, NULL, err));
    bool on_call = hone_presence_find(&paths, &presence, err) == HONE_OK && presence == HONE_DAEMON_ON_CALL;
    enum hone_status status = on_call ? HONE_NOT_FOUND : hone_remote_open(&cli->remote, &paths, err);
    int scheduled = status == HONE_OK ? count_scheduled(cli) : 0;
    if (status == HONE_OK && !cli->remote.open) /* It was dying already. */
        status = hone_remote_open(&cli->remote, &paths, err);
    if (status == HONE_NOT_FOUND) {
        puts(cli->json ? "{\"pid\":null}" : "no daemon is running");
        return HONE_OK;
    }
    HONE_TRY(status);
    HONE_TRY(hone_remote_call(&cli->remote, "stop", NULL, &result, err));
    hone_remote_close(&cli->remote);
    status = hone_remote_await_exit((pid_t)hone_json_number(result, "pid", 0), err);
    if (status == HONE_OK && cli->json)
        cli_print_json(result);
    else if (status == HONE_OK)
        puts("the daemon has stopped");
    if (status == HONE_OK && scheduled)
        cli_note("%s will not run until the daemon is started again",
                 cli_format_count(scheduled, "scheduled plan").text);
    cJSON_Delete(result);
    return status;
}
