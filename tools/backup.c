/* The backup command. It reads the store itself, so it neither needs nor starts the daemon. */
#include "store/upkeep.h"
#include "tools/cli.h"
#include "tools/files.h"
#include "tools/output.h"

#include <sys/stat.h>
#include <unistd.h>

enum hone_status cli_backup(struct cli *cli, struct hone_error *err)
{
    const char *file = cli->args[0];
    struct hone_paths paths;
    struct stat about = { 0 };
    HONE_TRY(hone_paths_find(&paths, NULL, err));
    if (!file[0])
        return hone_fail(err, HONE_INVALID, "the backup's name is empty");
    if (access(paths.store, F_OK) != 0)
        return hone_fail(err, HONE_IO, "there is no store to back up at %s: %m", paths.store);
    HONE_TRY(cli_file_check(file, err));
    HONE_TRY_IN(hone_store_snapshot(paths.store, file, err), err, "cannot back up %s", paths.store);
    stat(file, &about);
    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "store", paths.store);
    cJSON_AddStringToObject(result, "file", file);
    cJSON_AddNumberToObject(result, "bytes", (double)about.st_size);
    if (cli->json)
        cli_print_json(result);
    else
        cli_print(stdout, "Copied %s to %s (%s).\n", paths.store, file, hone_format_bytes((double)about.st_size).text);
    cJSON_Delete(result);
    return HONE_OK;
}
