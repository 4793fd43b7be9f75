/* A night as JUnit XML: a test suite for each suite and device, and a test case for each problem. */
#include "tools/nightly/summary.h"

#include <stdlib.h>
#include <string.h>

/* XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF. */
static void put_text(FILE *file, const char *text)
{
    char *mended = strdup(text);
    if (!mended)
        return;
    hone_mend_utf8(mended);
    for (const char *at = mended; *at; at++) {
        if (strchr("<>&\"'\t\n\r", *at)) {
            fprintf(file, "&#%d;", *at);
        } else if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) {
            fputc('?', file);
            at += 2;
        } else {
            fputc((unsigned char)*at < ' ' ? '?' : *at, file);
        }
    }
    free(mended);
}

static void put_attribute(FILE *file, const char *name, const char *text)
{
    fprintf(file, " %s=\"", name);
    put_text(file, text);
    fputc('"', file);
}

static void put_joined(FILE *file, const char *name, const char *first, const char *between, const char *second)
{
    fprintf(file, " %s=\"", name);
    put_text(file, first);
    put_text(file, second[0] ? between : "");
    put_text(file, second);
    fputc('"', file);
}

static void put_suite_name(FILE *file, const char *attribute, const cJSON *entry)
{
    put_joined(file, attribute, hone_json_text(entry, "suite", ""), " on ", hone_json_text(entry, "device", ""));
}

static void open_case(FILE *file, const cJSON *entry)
{
    fputs("    <testcase", file);
    put_suite_name(file, "classname", entry);
    put_joined(file, "name", hone_json_text(entry, "op", "the suite"), " ", hone_json_text(entry, "problem", ""));
    fputc('>', file);
}

static void put_news(FILE *file, const cJSON *finding)
{
    put_text(file, hone_json_text(finding, "message", ""));
    put_text(file, night_cause(finding)[0] ? "\n" : "");
    put_text(file, night_cause(finding));
}

static void put_trouble(FILE *file, const char *element, const cJSON *entry)
{
    open_case(file, entry);
    fprintf(file, "<%s", element);
    put_attribute(file, "type", hone_json_text(entry, "kind", "failed"));
    put_attribute(file, "message", hone_json_text(entry, "message", ""));
    fputc('>', file);
    put_news(file, entry);
    fprintf(file, "</%s></testcase>\n", element);
}

static void put_passed(FILE *file, const cJSON *entry)
{
    open_case(file, entry);
    if (hone_json_get(entry, "skipped")) {
        fputs("<skipped", file);
        put_attribute(file, "message", hone_json_text(entry, "skipped", ""));
        fputs("/>", file);
    }
    fputs("</testcase>\n", file);
}

/* A NULL suite has every entry. */
static bool belongs(const cJSON *entry, const cJSON *suite)
{
    return !suite || (hone_json_is(entry, "suite", hone_json_text(suite, "suite", "")) &&
                      hone_json_is(entry, "device", hone_json_text(suite, "device", "")));
}

static void put_counts(FILE *file, const cJSON *summary, const cJSON *suite)
{
    const cJSON *entry;
    int passed = 0, skipped = 0, failures = 0, errors = 0;
    cJSON_ArrayForEach (entry, hone_json_get(summary, "passed")) {
        passed += belongs(entry, suite);
        skipped += belongs(entry, suite) && hone_json_get(entry, "skipped");
    }
    cJSON_ArrayForEach (entry, hone_json_get(summary, "findings")) {
        failures += belongs(entry, suite) && hone_json_flag(entry, "regression");
        errors += belongs(entry, suite) && !hone_json_flag(entry, "regression") && night_finding_fails(entry);
    }
    cJSON_ArrayForEach (entry, hone_json_get(summary, "failed_suites"))
        errors += belongs(entry, suite);
    fprintf(file, " tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\" time=\"%.3f\"",
            passed + failures + errors, failures, errors, skipped,
            hone_json_number(suite ? suite : summary, "seconds", 0));
}

static void put_changes(FILE *file, const cJSON *summary, const cJSON *suite)
{
    const cJSON *finding;
    fputs("    <system-out>", file);
    cJSON_ArrayForEach (finding, hone_json_get(summary, "findings")) {
        static const char *const members[] = { "kind", "op", "problem" };
        if (!belongs(finding, suite) || night_finding_fails(finding))
            continue;
        for (size_t i = 0; i < HONE_COUNT(members); i++) {
            put_text(file, hone_json_text(finding, members[i], ""));
            fputc(i + 1 < HONE_COUNT(members) ? ' ' : '\n', file);
        }
        put_news(file, finding);
        fputs("\n\n", file);
    }
    fputs("</system-out>\n", file);
}

static void put_suite(FILE *file, const cJSON *summary, const cJSON *suite)
{
    const cJSON *entry;
    fputs("  <testsuite", file);
    put_suite_name(file, "name", suite);
    put_counts(file, summary, suite);
    fprintf(file, " timestamp=\"%.19s\">\n", hone_json_text(summary, "started", ""));
    cJSON_ArrayForEach (entry, hone_json_get(summary, "findings"))
        if (belongs(entry, suite) && night_finding_fails(entry))
            put_trouble(file, hone_json_flag(entry, "regression") ? "failure" : "error", entry);
    cJSON_ArrayForEach (entry, hone_json_get(summary, "failed_suites"))
        if (belongs(entry, suite))
            put_trouble(file, "error", entry);
    cJSON_ArrayForEach (entry, hone_json_get(summary, "passed"))
        if (belongs(entry, suite))
            put_passed(file, entry);
    put_changes(file, summary, suite);
    fputs("  </testsuite>\n", file);
}

static const cJSON *first_of(const cJSON *list, const cJSON *suite)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list)
        if (belongs(entry, suite))
            break;
    return entry;
}

enum hone_status night_write_junit(FILE *file, void *summary, struct hone_error *err)
{
    const cJSON *suite, *suites = hone_json_get(summary, "suites"), *failed = hone_json_get(summary, "failed_suites");
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites", file);
    put_attribute(file, "name", hone_json_text(summary, "name", ""));
    put_counts(file, summary, NULL);
    fputs(">\n", file);
    cJSON_ArrayForEach (suite, suites)
        put_suite(file, summary, suite);
    cJSON_ArrayForEach (suite, failed)
        if (!first_of(suites, suite) && first_of(failed, suite) == suite)
            put_suite(file, summary, suite);
    fputs("</testsuites>\n", file);
    return HONE_OK;
}
