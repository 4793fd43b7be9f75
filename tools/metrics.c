#include "tools/metrics.h"

#include "proto/presence.h"
#include "store/metrics.h"
#include "tools/bound.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void print_heading(const char *name, const char *help)
{
    printf("# HELP hone_%s %s\n# TYPE hone_%s gauge\n", name, help, name);
}

static void print_gauge(const char *name, const char *help, double value)
{
    print_heading(name, help);
    printf("hone_%s %.0f\n", name, value);
}

/* One byte that is not UTF-8 would have the collector drop the whole file. */
static void print_label(const cJSON *label)
{
    hone_mend_utf8(label->valuestring);
    printf("%s=\"", label->string);
    for (const char *at = label->valuestring; *at; at++) {
        if (strchr("\\\"\n", *at))
            putchar('\\');
        putchar(*at == '\n' ? 'n' : *at);
    }
    putchar('"');
}

static void print_metric(const cJSON *metric)
{
    const char *name = hone_json_text(metric, "name", "");
    const cJSON *sample, *samples = hone_json_get(metric, "samples");
    if (cJSON_GetArraySize(samples) > 0)
        print_heading(name, hone_json_text(metric, "help", ""));
    cJSON_ArrayForEach (sample, samples) {
        printf("hone_%s", name);
        for (const cJSON *label = sample->child; cJSON_IsString(label); label = label->next) {
            fputs(label == sample->child ? "{" : "", stdout);
            print_label(label);
            putchar(cJSON_IsString(label->next) ? ',' : '}');
        }
        printf(" %.0f\n", hone_json_number(sample, "value", 0));
    }
}

static double store_bytes(const char *store)
{
    char log[PATH_MAX + 8];
    struct stat file;
    snprintf(log, sizeof log, "%s-wal", store);
    double bytes = stat(store, &file) == 0 ? (double)file.st_size : 0;
    return bytes + (stat(log, &file) == 0 ? (double)file.st_size : 0);
}

static cJSON *read_metrics(const char *path, struct hone_error *err)
{
    struct hone_store *store = hone_store_open_read_only(path, err);
    if (!store)
        return NULL;
    const cJSON *subject;
    cJSON *subjects = hone_store_answered_subjects(store, err), *identities = cJSON_CreateArray();
    cJSON_ArrayForEach (subject, subjects)
        cli_add_identities(subject, NULL, identities);
    cJSON *metrics = subjects ? hone_store_metrics(store, identities, err) : NULL;
    cJSON_Delete(identities);
    cJSON_Delete(subjects);
    hone_store_close(store);
    return metrics;
}

enum hone_status cli_print_metrics(struct hone_error *err)
{
    struct hone_paths paths;
    enum hone_presence presence;
    const cJSON *metric;
    HONE_TRY(hone_paths_find(&paths, NULL, err));
    HONE_TRY(hone_presence_find(&paths, &presence, err));
    print_gauge("up", "1 if the daemon is running.", presence == HONE_DAEMON_RUNNING);
    cJSON *metrics = read_metrics(paths.store, err);
    if (!metrics)
        return err->code == HONE_NOT_FOUND ? HONE_OK : hone_failure(err);
    print_gauge("store_bytes", "Size of the store and its write-ahead log.", store_bytes(paths.store));
    cJSON_ArrayForEach (metric, metrics)
        print_metric(metric);
    cJSON_Delete(metrics);
    return HONE_OK;
}
