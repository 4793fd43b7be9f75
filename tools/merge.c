/* The merge command: copies each store here, and sends the copy to the daemon as a blob. */
#include "tools/merge.h"

#include "client/blobs.h"
#include "store/upkeep.h"
#include "tools/cli.h"
#include "tools/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The copy has no name by the time it is sent. /tmp is often in memory, and a store may be large. */
static enum hone_status open_snapshot(const char *path, int *fd, struct hone_error *err)
{
    char folder[PATH_MAX], copy[PATH_MAX + sizeof "/hone.db"];
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && temporary[0] ? temporary : "/var/tmp";
    snprintf(folder, sizeof folder, "%s/hone-XXXXXX", temporary);
    if (!mkdtemp(folder))
        return hone_fail(err, HONE_IO, "cannot make a copy in %s: %m; set TMPDIR to another folder", temporary);
    snprintf(copy, sizeof copy, "%s/hone.db", folder);
    enum hone_status status = hone_store_snapshot(path, copy, err);
    if (status == HONE_OK && (*fd = open(copy, O_RDONLY | O_CLOEXEC)) < 0)
        status = hone_fail(err, HONE_IO, "cannot read %s: %m", copy);
    unlink(copy);
    rmdir(folder);
    return status;
}

static enum hone_status send_snapshot(struct hone_remote *remote, int fd, cJSON **tally, struct hone_error *err)
{
    struct hone_hash hash;
    HONE_TRY(hone_blobs_send_file(remote, fd, &hash, err));
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, "blob", hash.text);
    enum hone_status status = hone_remote_call(remote, "merge", params, tally, err);
    cJSON_Delete(params);
    return status;
}

enum hone_status cli_merge_file(struct hone_remote *remote, const char *path, cJSON **tally, struct hone_error *err)
{
    int fd = -1;
    enum hone_status status;
    *tally = NULL;
    HONE_TRY_IN(open_snapshot(path, &fd, err), err, "cannot merge %s", path);
    do /* Another client that merges the same file at the same time may take the blob first. */
        status = send_snapshot(remote, fd, tally, err);
    while (status == HONE_NOT_FOUND);
    close(fd);
    HONE_TRY_IN(status, err, "cannot merge %s", path);
    return HONE_OK;
}

static void show(const cJSON *tally)
{
    static const char *const counts[][2] = {
        { "jobs", "job" }, { "trials", "trial" },        { "answers", "answer" }, { "withdrawn", "withdrawal" },
        { "pins", "pin" }, { "history", "history row" }, { "nights", "night" },
    };
    char text[512] = "";
    for (size_t i = 0; i < HONE_COUNT(counts); i++) {
        double count = hone_json_number(tally, counts[i][0], 0);
        if (count > 0)
            hone_append_item(text, sizeof text, cli_format_count(count, counts[i][1]).text);
    }
    cli_print(stdout, "%s: %s\n", hone_json_text(tally, "store", ""), text[0] ? text : "nothing new");
}

/* One bad store does not stop the others. */
enum hone_status cli_merge(struct cli *cli, struct hone_error *err)
{
    HONE_TRY(cli_connect(cli, err));
    cJSON *report = cJSON_CreateObject(), *stores = cJSON_AddArrayToObject(report, "stores");
    for (int i = 0; i < cli->arg_count && cli->remote.open; i++) {
        cJSON *tally;
        enum hone_status status = cli_merge_file(&cli->remote, cli->args[i], &tally, err);
        if (status != HONE_OK) {
            cli_note("%s", err->message);
            cli->exit = status >= HONE_NOMEM || cli->exit == CLI_TROUBLE ? CLI_TROUBLE : CLI_BAD_INPUT;
            cJSON_AddStringToObject(tally = cJSON_CreateObject(), "error", err->message);
        }
        cJSON_AddStringToObject(tally, "store", cli->args[i]);
        cJSON_AddItemToArray(stores, tally);
        if (status == HONE_OK && !cli->json)
            show(tally);
    }
    if (cli->json)
        cli_print_json(report);
    cJSON_Delete(report);
    return HONE_OK;
}
