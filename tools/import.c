/* The import command: reads the file here, and sends its rows to the daemon as one blob. */
#include "tools/import.h"

#include "client/blobs.h"
#include "core/clock.h"
#include "proto/formats/recording.h"
#include "proto/formats/recording_text.h"
#include "proto/import.h"
#include "tools/export.h"
#include "tools/options.h"
#include "tools/output.h"
#include "tools/request.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum hone_status cli_import_row(struct cli_import *import, cJSON *row, const char *unit, size_t number,
                                struct hone_error *err)
{
    struct hone_label at = { "" };
    if (++import->count > HONE_MAX_IMPORT_ROWS) {
        cJSON_Delete(row);
        return hone_fail(err, HONE_INVALID, "it has more rows than the limit of %d", HONE_MAX_IMPORT_ROWS);
    }
    if (unit) {
        hone_append(at.text, sizeof at.text, "%s %zu", unit, number);
        cJSON_AddStringToObject(row, "at", at.text);
    }
    fputc('\n', import->rows);
    return cli_export_json(import->rows, row, err);
}

/* As a job's request, so that an operation file's data is sent too, and the operation can be tuned by name later. */
static enum hone_status read_arguments(struct cli_import *import, struct hone_error *err)
{
    static const char *const of_job[] = { "op", "operations" }, *const of_problem[] = { "shape", "tensors",
                                                                                        "attributes" };
    struct cli *cli = import->cli;
    cli_forward_options(cli, import->params);
    cJSON_AddStringToObject(import->params, "source", basename(import->path));
    if (cli->arg_count == 1)
        return HONE_OK;
    cli->args++;
    cli->arg_count--;
    cJSON *job = cli_job_request(cli, err);
    cli->args--;
    cli->arg_count++;
    if (!job)
        return hone_failure(err);
    const cJSON *problem = cJSON_GetArrayItem(hone_json_get(job, "problems"), 0);
    hone_json_put_members(import->params, job, of_job, HONE_COUNT(of_job));
    hone_json_put_members(import->params, problem, of_problem, HONE_COUNT(of_problem));
    cJSON_Delete(job);
    return HONE_OK;
}

static enum hone_status read_text(struct cli_import *import, char *text, struct hone_error *err)
{
    bool recognised;
    if (text[strspn(text, " \t\r\n")] != '{')
        return cli_import_table(import, text, err);
    HONE_TRY(cli_import_json(import, text, &recognised, err));
    return recognised ? HONE_OK : cli_import_recording(import, text, err);
}

/* The caller frees `*blob`, even on failure. */
static enum hone_status read_rows(struct cli_import *import, char **blob, size_t *size, struct hone_error *err)
{
    char *text = hone_recording_text(import->path, HONE_MAX_RECORDING_BYTES, err);
    if (!text)
        return hone_failure(err);
    import->rows = open_memstream(blob, size);
    if (import->rows)
        fprintf(import->rows, HONE_IMPORT_BLOB_START " %d %.9f", (int)getpid(), hone_now());
    enum hone_status status = import->rows ? read_text(import, text, err) : hone_no_memory(err);
    free(text);
    if (import->rows && (ferror(import->rows) | fclose(import->rows)) != 0)
        return hone_no_memory(err);
    return status;
}

static enum hone_status send_rows(struct cli_import *import, cJSON **result, struct hone_error *err)
{
    struct hone_data_file file = { .path = import->path };
    char *blob = NULL;
    enum hone_status status = read_rows(import, &blob, &file.size, err);
    if (status == HONE_OK)
        status = cli_connect(import->cli, err);
    if (status == HONE_OK) {
        file.data = (const unsigned char *)blob;
        file.hash = hone_hash_bytes(blob, file.size);
        cJSON_AddStringToObject(import->params, "blob", file.hash.text);
        status = hone_blobs_send(&import->cli->remote, &(struct hone_data_files){ &file, 1 }, err);
    }
    free(blob);
    return status == HONE_OK ? cli_call(import->cli, "import", import->params, result, err) : status;
}

static struct hone_label counted(const cJSON *result, const char *key, const char *noun)
{
    return cli_format_count(hone_json_number(result, key, 0), noun);
}

static void show_result(const cJSON *result)
{
    if (hone_json_get(result, "job")) {
        cli_print(stdout, "Imported %s of %s on %s, as job %.0f.\n", counted(result, "trials", "trial").text,
                  hone_json_text(result, "op", ""), hone_json_text(result, "device", ""),
                  hone_json_number(result, "job", 0));
    } else {
        puts("Nothing is new.");
    }
    if (hone_json_number(result, "answers", 0) > 0)
        printf("Changed %s; 'hone tune' verifies what was imported.\n", counted(result, "answers", "answer").text);
    if (hone_json_number(result, "pins", 0) > 0)
        printf("Added %s.\n", counted(result, "pins", "pin").text);
    if (hone_json_number(result, "known", 0) > 0)
        printf("The store held %s already.\n", counted(result, "known", "trial").text);
    if (hone_json_number(result, "kept", 0) > 0)
        printf("Kept %s that hone measured; 'hone tune' tries the imported configs.\n",
               counted(result, "kept", "answer").text);
    if (hone_json_number(result, "excluded", 0) > 0)
        printf("Passed over %s that the operation rules out too.\n", counted(result, "excluded", "failed config").text);
}

enum hone_status cli_import(struct cli *cli, struct hone_error *err)
{
    struct cli_import import = { .cli = cli, .path = strdup(cli->args[0]), .params = cJSON_CreateObject() };
    cJSON *result = NULL;
    enum hone_status status = import.path && import.params ? read_arguments(&import, err) : hone_no_memory(err);
    if (status == HONE_OK && (status = send_rows(&import, &result, err)) != HONE_OK)
        hone_error_prefix(err, "cannot import %s", import.path);
    if (status == HONE_OK)
        (cli->json ? cli_print_json : show_result)(result);
    cJSON_Delete(result);
    cJSON_Delete(import.params);
    free(import.path);
    return status;
}
