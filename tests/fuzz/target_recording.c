/* Other tuners' results, as `--replay` reads them, and everything that `hone import` reads. */
#include "core/replay.h"
#include "proto/formats/recording.h"
#include "tests/fuzz/fuzz.h"
#include "tools/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES (1 << 20)

typedef enum hone_status reader_fn(struct cli_import *import, char *text, struct hone_error *err);

static void check_import(reader_fn *read, struct fuzz_input input)
{
    struct cli cli = { .arg_count = 2 }; /* With an OP, no reader calls the daemon. */
    struct hone_error err = { 0 };
    char *rows = NULL, *text = strdup(input.text), path[] = "results";
    size_t size, count = 0;
    struct cli_import import = { .cli = &cli, .path = path, .rows = open_memstream(&rows, &size) };
    bool accepted = fuzz_accepts(read(&import, text, &err) == HONE_OK, &err);
    fclose(import.rows);
    for (char *rest = accepted ? rows : NULL, *line = strsep(&rest, "\n"); line && (line = strsep(&rest, "\n"));) {
        cJSON *row = hone_json_parse(line, strlen(line), &err);
        fuzz_check(cJSON_IsObject(row), "the daemon cannot read the row %s", line);
        cJSON_Delete(row);
        count++;
    }
    fuzz_check(!accepted || count == import.count, "%zu rows are sent for %zu", count, import.count);
    free(rows);
    free(text);
}

static enum hone_status read_export(struct cli_import *import, char *text, struct hone_error *err)
{
    return cli_import_json(import, text, &(bool){ false }, err);
}

static enum hone_status read_table(struct cli_import *import, char *text, struct hone_error *err)
{
    return cli_import_table(import, text, err);
}

static void check_recording(const struct hone_recording *recording)
{
    struct hone_error err;
    struct hone_operation *op = hone_operation_parse(recording->document, &err);
    fuzz_check(op, "its operation is refused: %s", err.message);
    fuzz_check(op->subset.count == recording->count, "%zu configs have %zu results", op->subset.count,
               recording->count);
    for (size_t i = 0; i < recording->count; i++) {
        double result = recording->results[i];
        fuzz_check(result == floor(result) && result != 0 && result >= hone_replay_failure(HONE_TRIAL_TIMEOUT),
                   "%g is neither a time nor a failure", result);
    }
    fuzz_check_operation(op);
    hone_operation_free(op);
}

static void run(struct fuzz_input input)
{
    struct hone_recording recording;
    struct hone_error err = { 0 };
    struct fuzz_path path = fuzz_write("results", input);
    if (fuzz_accepts(hone_recording_read(path.text, MOST_BYTES, &recording, &err) == HONE_OK, &err)) {
        check_recording(&recording);
        if (!recording.cut) /* That is noted on standard error. */
            check_import(cli_import_recording, input);
    }
    hone_recording_clear(&recording);
    check_import(input.text[strspn(input.text, " \t\r\n")] == '{' ? read_export : read_table, input);
}

const struct fuzz_target fuzz_recording = {
    run,
    "cache results metadata tune_params_keys tune_params kernel_name device_name problem_size time times runtimes "
    "__error__ InvalidConfig CompilationFailedConfig RuntimeFailedConfig ErrorConfig configuration invalidity correct "
    "constraints compile runtime timeout correctness measurements name value unit timeunit ms seconds ns NaN -Infinity "
    "1e20 hone best trials replayed ConfigurationSpace format hone-answers version answers op shape tensors attributes "
    "device model config time_ns default_time_ns pinned operation simulated config. problem. backend vendor "
    "compute_units task_duration(us) description group_count catlass_gemm_ 12_quant_matmul _fp16xRowMajor _int8xnZ "
    "_128x256x256 _swizzle3x0 for = , ; \t \" \n \r\n # m n k A B C \xef\xbb\xbf "
};
