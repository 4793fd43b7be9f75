/* The page's data is two lines for each problem, its row and its details, and then one line on the whole. Problems are
 * written as they are read, so memory holds one at a time. */
#include "tools/report/report.h"

#include "proto/paths.h"
#include "proto/rpc.h"
#include "tools/files.h"
#include "tools/report/findings.h"
#include "tools/report/page.h"
#include "tools/report/problem.h"

#include <time.h>

struct report {
    struct hone_review review; /* whose store is NULL if there is none yet */
    cJSON *overview;           /* {"night", "job", "mishaps", "version", "written"} */
    size_t problems, troubled, findings[CLI_FINDING_COUNT];
    FILE *file;
    enum hone_status status;
    struct hone_error *err;
};

static void count_findings(struct report *report, const cJSON *row)
{
    bool troubled = false;
    for (enum cli_finding kind = 0; kind < CLI_FINDING_COUNT; kind++) {
        bool found = cli_finding_in(row, kind);
        report->findings[kind] += found;
        troubled |= found && kind < CLI_FINDING_FASTER;
    }
    report->problems++;
    report->troubled += troubled;
}

static bool write_problem(void *context, const struct hone_review_site *site)
{
    struct report *report = context;
    struct cli_problem_report problem;
    report->status = cli_describe_problem(&report->review, site, &problem, report->err);
    if (report->status == HONE_OK)
        report->status = cli_page_add(report->file, problem.row, report->err);
    if (report->status == HONE_OK)
        report->status = cli_page_add(report->file, problem.details, report->err);
    count_findings(report, problem.row);
    cJSON_Delete(problem.row);
    cJSON_Delete(problem.details);
    return report->status == HONE_OK && !ferror(report->file);
}

static enum hone_status write_page(FILE *file, void *context, struct hone_error *err)
{
    struct report *report = context;
    report->file = file;
    fputs(cli_page_opening, file);
    if (report->review.store)
        HONE_TRY(hone_review_sites(&report->review, write_problem, report, err));
    HONE_TRY(report->status);
    HONE_TRY(cli_page_add(file, report->overview, err));
    fputs(cli_page_closing, file);
    return HONE_OK;
}

static enum hone_status find_subject(struct report *report, struct cli_report_scope scope, struct hone_error *err)
{
    struct hone_review *review = &report->review;
    if (scope.night || scope.job) {
        cJSON *subject = scope.job ? hone_review_job(review->store, scope.job, err)
                                   : hone_review_night(review->store, scope.night, err);
        if (!subject)
            return hone_failure(err);
        review->job = scope.job;
        review->night = (int64_t)hone_json_number(subject, "night", 0);
        review->until = hone_json_text(subject, "ended", NULL);
        if (!cJSON_AddItemToObject(report->overview, scope.job ? "job" : "night", subject))
            return hone_no_memory(err);
    }
    cJSON *mishaps = hone_review_mishaps(review, err);
    hone_json_put(report->overview, "mishaps", mishaps);
    return mishaps ? HONE_OK : hone_failure(err);
}

static enum hone_status write_from_store(struct report *report, struct cli_report_scope scope, const char *path,
                                         struct hone_error *err)
{
    HONE_TRY(hone_store_begin_reading(report->review.store, err));
    enum hone_status status = find_subject(report, scope, err);
    if (status == HONE_OK)
        status = cli_file_replace(path, write_page, report, err);
    hone_store_end_reading(report->review.store);
    return status;
}

static cJSON *new_overview(void)
{
    cJSON *overview = cJSON_CreateObject();
    cJSON_AddStringToObject(overview, "version", HONE_VERSION);
    cJSON_AddNumberToObject(overview, "written", (double)time(NULL));
    cJSON_AddArrayToObject(overview, "mishaps");
    return overview;
}

static cJSON *new_digest(const struct report *report, const char *path)
{
    cJSON *digest = cJSON_CreateObject();
    int mishaps = cJSON_GetArraySize(hone_json_get(report->overview, "mishaps"));
    cJSON_AddStringToObject(digest, "file", path);
    hone_json_put_copy(digest, "night", hone_json_get(hone_json_get(report->overview, "night"), "night"));
    hone_json_put_copy(digest, "job", hone_json_get(hone_json_get(report->overview, "job"), "job"));
    cJSON_AddNumberToObject(digest, "problems", (double)report->problems);
    cJSON_AddNumberToObject(digest, "attention", (double)report->troubled + mishaps);
    cJSON_AddNumberToObject(digest, "not_done", mishaps);
    cJSON *findings = cJSON_AddObjectToObject(digest, "findings");
    for (enum cli_finding kind = 0; kind < CLI_FINDING_COUNT; kind++)
        cJSON_AddNumberToObject(findings, cli_finding_names[kind], (double)report->findings[kind]);
    return digest;
}

enum hone_status cli_report_write(struct cli_report_scope scope, const char *path, cJSON **digest,
                                  struct hone_error *err)
{
    struct hone_paths paths;
    HONE_TRY(hone_paths_find(&paths, NULL, err));
    struct report report = { .review.store = hone_store_open_read_only(paths.store, err), .err = err };
    if (!report.review.store && hone_failure(err) != HONE_NOT_FOUND)
        return hone_failure(err);
    if (!report.review.store && (scope.night || scope.job))
        return hone_fail(err, HONE_NOT_FOUND, "there is no such %s: nothing has been tuned yet",
                         scope.job ? "job" : "night");
    report.overview = new_overview();
    enum hone_status status = report.review.store ? write_from_store(&report, scope, path, err)
                                                  : cli_file_replace(path, write_page, &report, err);
    if (status == HONE_OK && digest)
        *digest = new_digest(&report, path);
    cJSON_Delete(report.overview);
    hone_store_close(report.review.store);
    return status;
}
