#include "tools/progress.h"

#include "core/clock.h"
#include "tools/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define PLAIN_SECONDS 10        /* between plain lines */
#define PLAIN_PROBLEM_SECONDS 1 /* the same, when a new problem has begun */
#define MAX_BAR 30

/* 0 unless standard error is a terminal that can move its cursor. */
static int terminal_width(void)
{
    struct winsize size;
    const char *term = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (term && strcmp(term, "dumb") == 0))
        return 0;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static bool is_queued(const cJSON *state)
{
    return hone_json_is(state, "state", "queued");
}

static double fraction(const cJSON *state)
{
    return fmin(fmax(hone_json_number(state, "fraction", 0), 0), 1);
}

/* "42%, 1m10s left, problem 3/13, 17 trials (2 failed)" */
static struct hone_pairs describe_counts(const struct cli_progress *progress)
{
    const cJSON *state = progress->latest;
    struct hone_pairs line = { "" };
    double left = hone_json_number(state, "seconds_left", -1), problems = hone_json_number(state, "problems", 1);
    double failures = hone_json_number(state, "failures", 0);
    hone_append(line.text, sizeof line.text, "%.0f%%", floor(100 * fraction(state)));
    if (left >= 0)
        hone_append(line.text, sizeof line.text, ", %s left",
                    cli_format_seconds(left - (hone_now() - progress->received)).text);
    if (problems > 1)
        hone_append(line.text, sizeof line.text, ", problem %.0f/%.0f",
                    fmin(hone_json_number(state, "problems_done", 0) + 1, problems), problems);
    hone_append(line.text, sizeof line.text, ", %s",
                cli_format_count(hone_json_number(state, "trials", 0), "trial").text);
    if (failures > 0)
        hone_append(line.text, sizeof line.text, " (%.0f failed)", failures);
    return line;
}

/* "1.20 ms, 98.5 GFLOP/s, 1.31x the default" */
static struct hone_pairs describe_best(const cJSON *state)
{
    struct hone_pairs line = { "" };
    double ns = hone_json_number(hone_json_get(state, "best"), "time_ns", 0);
    double flops = hone_json_number(state, "flops", 0), default_ns = hone_json_number(state, "default_time_ns", 0);
    hone_append(line.text, sizeof line.text, "%s", ns > 0 ? hone_format_ns(ns).text : "none yet");
    if (ns > 0 && hone_json_flag(state, "simulated"))
        hone_append(line.text, sizeof line.text, " (simulated)");
    if (ns > 0 && flops > 0)
        hone_append(line.text, sizeof line.text, ", %s GFLOP/s", cli_format_gflops(flops, ns).text);
    if (ns > 0 && default_ns > 0)
        hone_append(line.text, sizeof line.text, ", %s the default", cli_format_gain(default_ns, ns).text);
    return line;
}

static void rewind_lines(struct cli_progress *progress)
{
    if (progress->lines > 0)
        fprintf(stderr, "\r\033[%dA", progress->lines);
    progress->lines = 0;
}

/* A line that wrapped would throw the count of lines off, so it is cut short of the last column. */
static void draw_line(struct cli_progress *progress, int width, const char *lead, const char *text)
{
    char line[1024];
    snprintf(line, MIN(sizeof line, (size_t)width), "%s%s", lead, text);
    line[strcspn(line, "\n\t")] = '\0';
    cli_print(stderr, "%s", line);
    fputs("\033[K\n", stderr);
    progress->lines++;
}

static void draw_running(struct cli_progress *progress, int width)
{
    const cJSON *state = progress->latest, *best = hone_json_get(state, "best");
    const cJSON *running = hone_json_get(state, "running");
    struct hone_pairs counts = describe_counts(progress), winner = describe_best(state);
    bool finals = hone_json_is(state, "stage", "finals");
    char bar[MAX_BAR + 4] = "[";
    int size = MAX(MIN(width - 60, MAX_BAR), 10);
    for (int i = 0; i < size; i++)
        bar[i + 1] = i < (int)(fraction(state) * size) ? '#' : '.';
    hone_append(bar, sizeof bar, "] ");
    if (best)
        hone_append(winner.text, sizeof winner.text, ": %s", cli_format_candidate(best).text);

    draw_line(progress, width, "", cli_format_problem(hone_json_get(state, "problem")).text);
    draw_line(progress, width, bar, counts.text);
    draw_line(progress, width, "best    ", winner.text);
    if (finals)
        draw_line(progress, width, "timing  ", "the finalists again");
    else
        draw_line(progress, width, running ? "trying  " : "", running ? cli_format_candidate(running).text : "");
}

static void draw(struct cli_progress *progress, int width)
{
    const char *obstacle = hone_json_text(progress->latest, "message", NULL);
    rewind_lines(progress);
    if (is_queued(progress->latest))
        draw_line(progress, width, obstacle ? "waiting: " : "", obstacle ? obstacle : "queued");
    else
        draw_running(progress, width);
    fputs("\033[J", stderr);
}

static void print_plain(struct cli_progress *progress)
{
    const cJSON *state = progress->latest;
    double done = hone_json_number(state, "problems_done", 0), job = hone_json_number(state, "job", 0);
    double pause = done != progress->shown_done ? PLAIN_PROBLEM_SECONDS : PLAIN_SECONDS;
    if (!progress->unseen)
        return;
    if (is_queued(state) && hone_json_get(state, "message")) {
        if (!progress->shown_obstacle)
            cli_print(stderr, "job %.0f: waiting: %s\n", job, hone_json_text(state, "message", ""));
        progress->shown_obstacle = progress->shown_queued = true;
        return;
    }
    if (is_queued(state)) {
        /* Every job is queued for a moment, which is not worth a line. */
        if (!progress->shown_queued && hone_now() - progress->received >= PLAIN_PROBLEM_SECONDS) {
            cli_print(stderr, "job %.0f: queued\n", job);
            progress->shown_queued = true;
        }
        return;
    }
    if (hone_json_number(state, "trials", 0) == 0 || (progress->shown > 0 && hone_now() - progress->shown < pause))
        return;
    struct hone_pairs shape = cli_format_shape(hone_json_get(state, "problem"));
    cli_print(stderr, "job %.0f: %s; %s%sbest %s\n", job, describe_counts(progress).text, shape.text,
              shape.text[0] ? ": " : "", describe_best(state).text);
    progress->shown = hone_now();
    progress->shown_done = done;
    progress->unseen = progress->shown_queued = progress->shown_obstacle = false;
}

void cli_progress_show(struct cli_progress *progress, const cJSON *update)
{
    if (update) {
        cJSON_Delete(progress->latest);
        progress->latest = cJSON_Duplicate(update, true);
        progress->received = hone_now();
        progress->unseen = true;
    }
    if (!progress->latest)
        return;
    int width = terminal_width();
    if (width > 0)
        draw(progress, width);
    else
        print_plain(progress);
}

void cli_progress_clear(struct cli_progress *progress)
{
    if (progress->lines > 0) {
        rewind_lines(progress);
        fputs("\033[J", stderr);
    }
    cJSON_Delete(progress->latest);
    *progress = (struct cli_progress){ 0 };
}
