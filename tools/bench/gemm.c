/* bench-gemm: tunes each row's problems through the daemon, times the winners beside their peers, and lists which
 * targets are met. Only a failure or a wrong result makes it exit with 1. */
#include "tools/bench/rows.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char usage[] = "usage: bench-gemm [--device ID] [--clblast FOLDER] [--training FILE] "
                            "[--training-time TIME] SHAPES.csv TIME|auto|0 [ROW...]";

static const struct row {
    const char *name, *title;
    double seconds; /* of tuning by default, and so its share of a given time; 0 if it has a time for each shape */
    row_function *run;
    bool beyond_cpus;
} rows[] = {
    { "cubes", "Cubes in fp32", 90, .run = row_cubes },
    { "matrices", "The file's shapes with n > 1", 120, .run = row_matrices },
    { "vectors", "Its matrix-vector shapes", 36, .run = row_vectors },
    { "training", "Rows 1, 9, 17, ... of the training shapes, under 50 GFLOP", 0, .run = row_training },
    { "gelu", "Bias and GELU", 40, .run = row_gelu },
    { "halves", "Storage in fp16 and bf16", 60, .run = row_halves },
    { "large", "Cubes that fill a GPU, in fp32, fp16 and bf16", 90, row_large, true },
    { "chain", "A fused chain of five calls", 90, .run = row_chain },
};

struct request {
    const char *device;
    bool chosen[HONE_COUNT(rows)];
    double seconds, training_seconds; /* the first is negative for the rows' own */
    double scale;
};

void judge(struct bench *bench, double figure, double target, const char *what, ...)
{
    char text[200];
    va_list args;
    va_start(args, what);
    vsnprintf(text, sizeof text, what, args);
    va_end(args);
    hone_append(bench->verdicts, sizeof bench->verdicts, "| %s | %.3f | %.2f | %s |\n", text, figure, target,
                figure >= target ? "met" : "MISSED");
}

static enum hone_status read_time(const char *text, double *seconds, struct hone_error *err)
{
    *seconds = 0;
    if (strcmp(text, "0") == 0 || hone_parse_duration(text, seconds))
        return HONE_OK;
    return hone_fail(err, HONE_INVALID, "'%s' is not a time such as 90s or 10m", text);
}

static enum hone_status choose_rows(char **words, struct request *request, struct hone_error *err)
{
    const char *names[HONE_COUNT(rows)];
    for (size_t i = 0; i < HONE_COUNT(rows); i++) {
        names[i] = rows[i].name;
        request->chosen[i] = !*words;
    }
    for (; *words; words++) {
        int row = hone_name_index(*words, names, HONE_COUNT(rows));
        if (row < 0)
            return hone_fail(err, HONE_INVALID, "no row '%s'; %s", *words,
                             hone_suggest(*words, names, HONE_COUNT(rows)).text);
        request->chosen[row] = true;
    }
    return HONE_OK;
}

/* Drops the rows that the device cannot run, and shares the time among the others. */
static void fit_rows(struct request *request, const struct rig *rig)
{
    double usual = 0;
    for (size_t i = 0; i < HONE_COUNT(rows); i++) {
        if (request->chosen[i] && rows[i].beyond_cpus && rig_is_cpu(rig)) {
            printf("The row '%s' is left out: the device is a CPU\n", rows[i].name);
            request->chosen[i] = false;
        }
        usual += request->chosen[i] ? rows[i].seconds : 0;
    }
    request->scale = request->seconds >= 0 && usual > 0 ? request->seconds / usual : 1;
}

static enum hone_status read_arguments(int argc, char **argv, struct bench *bench, struct request *request,
                                       struct hone_error *err)
{
    enum { DEVICE, CLBLAST, TRAINING, TRAINING_TIME, OPTIONS };
    static const struct option options[OPTIONS + 1] = {
        { "device", required_argument, NULL, DEVICE },
        { "clblast", required_argument, NULL, CLBLAST },
        { "training", required_argument, NULL, TRAINING },
        { "training-time", required_argument, NULL, TRAINING_TIME },
    };
    const char *values[OPTIONS] = { [TRAINING_TIME] = "1m" };
    int option;
    while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0 && option < OPTIONS)
        values[option] = optarg;
    if (option >= 0 || argc - optind < 2)
        return hone_fail(err, HONE_INVALID, "%s", usage);
    *bench = (struct bench){ argv[optind], values[TRAINING], .rig.clblast_results = values[CLBLAST] };
    *request = (struct request){ values[DEVICE], .seconds = -1 };
    if (strcmp(argv[optind + 1], "auto") != 0)
        HONE_TRY(read_time(argv[optind + 1], &request->seconds, err));
    HONE_TRY(read_time(values[TRAINING_TIME], &request->training_seconds, err));
    return choose_rows(argv + optind + 2, request, err);
}

static enum hone_status prepare(struct bench *bench, const char *wanted, struct hone_error *err)
{
    const struct hone_device_info *device = &bench->rig.device;
    struct hone_label id;
    HONE_TRY(find_device(wanted, &id, err));
    HONE_TRY(rig_open(&bench->rig, id.text, err));
    printf("%s, %d compute units; %s\n", device->name, (int)device->compute_units, device->fingerprint);
    return field_open(&bench->field, &bench->rig, err);
}

static bool run_row(struct bench *bench, const struct row *row, const struct request *request)
{
    struct hone_error err;
    cJSON *answers = cJSON_CreateArray();
    printf("\n## %s\n\n", row->title);
    bench->seconds = row->seconds > 0 ? row->seconds * request->scale : request->training_seconds;
    bool done = row->run(bench, answers, &err) == HONE_OK;
    if (!done) {
        fprintf(stderr, "bench-gemm: %s: %s\n", row->name, err.message);
        hone_append(bench->verdicts, sizeof bench->verdicts, "| %s | | | FAILED |\n", row->title);
    }
    cJSON_Delete(answers);
    return done;
}

int main(int argc, char **argv)
{
    static struct bench bench;
    struct request request;
    struct hone_error err;
    bool done = true;
    setlinebuf(stdout);
    if (read_arguments(argc, argv, &bench, &request, &err) != HONE_OK ||
        prepare(&bench, request.device, &err) != HONE_OK) {
        fprintf(stderr, "bench-gemm: %s\n", err.message);
        return 1;
    }
    fit_rows(&request, &bench.rig);
    for (size_t i = 0; i < HONE_COUNT(rows); i++)
        if (request.chosen[i])
            done &= run_row(&bench, &rows[i], &request);
    printf("\n## Targets\n\n| Work | Ratio | Target | |\n|---|---|---|---|\n%s", bench.verdicts);
    return !done;
}
