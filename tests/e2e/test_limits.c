/* Each limit of docs/limits.md that bounds memory or time: input at it is taken, and input just past it is refused by
 * name. The programs run under caps, which end one that does the work before it refuses. */
#include "core/expr.h"
#include "core/source.h"
#include "proto/formats/recording.h"
#include "proto/rpc.h"
#include "store/store.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <sqlite3.h>
#include <stdio.h>
#include <sys/socket.h>
#include <zlib.h>

#define MIB (1 << 20)
#define CPU_SECONDS (IS_SANITIZED ? 80 : 20)
#define SMALL_GEMM "gemm m=16 n=16 k=16 --device sim:910b2 --trials 1"

/* A sanitizer cannot work under a cap on memory. */
static struct process *start_capped(int mib, const char *program, const char *arguments)
{
    set_variable("OPENBLAS_NUM_THREADS", "1"); /* Workers inherit the cap, and each thread takes a large buffer. */
    return start("/usr/bin/prlimit", "--cpu=%d %s " HONE_BUILD_DIR "/%s %s", CPU_SECONDS,
                 IS_SANITIZED ? "" : format("--data=%lld", (long long)mib * MIB), program, arguments);
}

static struct wire *open_capped_daemon(int mib)
{
    start_capped(mib, "honed", "");
    return wire_open();
}

static void expect_taken(int mib, const char *arguments)
{
    expect_exit(0, start_capped(mib, "hone", arguments));
}

static void expect_refused(int mib, const char *arguments, const char *cause)
{
    assert_contains(expect_exit(2, start_capped(mib, "hone", arguments))->err, cause);
}

static char *repeated(const char *piece, size_t count)
{
    size_t length = strlen(piece);
    char *text = kept_memory(length * count + 1);
    memcpy(text, piece, count ? length : 0);
    for (size_t done = length; done < length * count; done *= 2)
        memcpy(text + done, text, done < length * count - done ? done : length * count - done);
    text[length * count] = '\0';
    return text;
}

/* Sends a `status` request with this text for the value of a spare member, padded to `length` if that is longer. */
static const cJSON *ask_status(struct wire *wire, const char *spare, size_t length)
{
    static const char head[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"status\",\"spare\":";
    size_t used = strlen(head) + strlen(spare) + strlen("}");
    const char *parts[] = { head, spare, repeated(" ", length > used ? length - used : 0), "}\n" };
    for (size_t i = 0; i < HONE_COUNT(parts); i++)
        assert_int_equal(send(wire->fd, parts[i], strlen(parts[i]), MSG_NOSIGNAL), strlen(parts[i]));
    return wire_reply(wire);
}

static void the_size_of_a_request(void **state)
{
    struct wire *wire = open_capped_daemon(512);
    assert_contains(text_at(ask_status(wire, "0", HONE_MAX_REQUEST_BYTES + 1), "error.message"), "limit of 64 MiB");
    assert_int_equal(integer_at(ask_status(wire, "0", HONE_MAX_REQUEST_BYTES), "result.queued"), 0);
}

static const char *nested(const char *opening, const char *middle, const char *closing, size_t depth)
{
    return format("%s%s%s", repeated(opening, depth), middle, repeated(closing, depth));
}

static void the_nesting_of_json(void **state)
{
    struct wire *wire = open_capped_daemon(512);
    assert_int_equal(integer_at(ask_status(wire, nested("[", "", "]", HONE_JSON_MAX_DEPTH - 1), 0), "result.queued"),
                     0);
    assert_contains(text_at(ask_status(wire, nested("[", "", "]", HONE_JSON_MAX_DEPTH), 0), "error.message"),
                    "nests deeper than the limit of 1000");
    const char *deep = nested("{\"a\":", "1", "}", 100000);
    write_file("deep.json", deep);
    write_file("deep.jsonl", deep);
    write_file("cache.json", format("{\"tune_params_keys\": [\"x\"], \"cache\": {\"1\": %s}}", deep));
    static const char *const readers[] = { "space deep.json", "nightly run deep.json", "tune --replay cache.json",
                                           "best gemm --shapes deep.jsonl" };
    for (size_t i = 0; i < HONE_COUNT(readers); i++)
        expect_refused(64, readers[i], "nests deeper than the limit of 1000");
}

/* The request, its three members and the list are values too. */
static const char *zeros_to_make(size_t values)
{
    return format("[%s0]", repeated("0,", values - 6));
}

static void the_values_in_json(void **state)
{
    struct wire *wire = open_capped_daemon(384);
    assert_contains(text_at(ask_status(wire, zeros_to_make(HONE_JSON_MAX_VALUES + 1), 0), "error.message"),
                    "more values than the limit of 8388608");
    if (IS_SANITIZED)
        return;
    /* At the limit it is parsed, for which this daemon lacks the memory. */
    assert_string_equal(text_at(ask_status(wire, zeros_to_make(HONE_JSON_MAX_VALUES), 0), "error.message"),
                        "out of memory");
    assert_int_equal(integer_at(ask_status(wire, zeros_to_make(100000), 0), "result.queued"), 0);
}

static void write_operation(const char *members)
{
    write_file("op.json",
               quoted(format("{'kind': 'k', 'source': 'k.cl', %s, 'launches': [{'kernel': 'k', 'global': [1]}],"
                             " 'args': [{'name': 'y', 'dtype': 'fp32', 'size': 1, 'access': 'write'}]}",
                             members)));
}

static void the_size_of_a_source(void **state)
{
    open_capped_daemon(1024);
    write_operation("'params': {'P': [1]}");
    write_file("k.cl", repeated(" ", HONE_MAX_SOURCE_BYTES));
    expect_taken(256, "best op.json");
    write_file("k.cl", repeated(" ", HONE_MAX_SOURCE_BYTES + 1));
    expect_refused(128, "best op.json", "limit of 16");

    /* Forty small files that would be a million million lines. */
    for (int i = 0; i < 40; i++)
        write_file(format("%d.h", i), format("#include \"%d.h\"\n#include \"%d.h\"\n%1000s", i + 1, i + 1, ""));
    write_file("k.cl", "#include \"0.h\"\n");
    expect_refused(128, "best op.json", "limit of 16 MiB");

    write_file("k.cl", "");
    write_operation(format("'params': {'P': [1]}, 'options': [%s'-Ia']", repeated("'-Ia',", 255)));
    expect_taken(64, "best op.json");
    write_operation(format("'params': {'P': [1]}, 'options': [%s'-Ia']", repeated("'-Ia',", 256)));
    expect_refused(64, "best op.json", "-I directories than the limit of 256");
}

static void write_gzip(const char *path, const char *mode, const char *text)
{
    gzFile file = gzopen(path, mode);
    assert_int_equal(gzputs(file, text), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
}

/* Members of a gzip file follow one another, so one MiB of spaces is compressed once and copied. */
static void write_padded_recording(size_t mib)
{
    static char member[MIB / 100];
    write_gzip("spaces.gz", "wb", repeated(" ", MIB));
    FILE *spaces = fopen("spaces.gz", "re");
    size_t length = fread(member, 1, sizeof member, spaces);
    fclose(spaces);
    write_gzip("run.json.gz", "wb", quoted("{'tune_params_keys': ['x'], 'cache': {'1': {'x': 1, 'time': 2}}}"));
    FILE *file = fopen("run.json.gz", "ae");
    for (size_t i = 0; i < mib; i++)
        assert_int_equal(fwrite(member, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

/* The limit is an argument of the reader, so its edge is tested at a size that needs no GiB of memory. */
static void the_size_of_a_decompressed_file(void **state)
{
    const size_t mib = 65, size = mib * MIB + 64;
    struct hone_recording recording;
    struct hone_error err;
    write_padded_recording(mib);
    assert_int_equal(hone_recording_read("run.json.gz", size - 1, &recording, &err), HONE_INVALID);
    assert_int_equal(hone_recording_read("run.json.gz", size, &recording, &err), HONE_OK);
    assert_int_equal(recording.count, 1);
    hone_recording_clear(&recording);
    write_padded_recording(HONE_MAX_RECORDING_BYTES / MIB);
    expect_refused(128, "tune --replay run.json.gz", "larger than the limit of 1");
    write_file("header.json",
               format("{%s\"cache\": {}}", repeated("\"a\": \"a long header, a member at a time\",", MIB / 2)));
    expect_refused(256, "import header.json", "outside the entries is larger than the limit of 16 MiB");
}

static void the_nesting_of_expressions(void **state)
{
    open_capped_daemon(1024);
    write_operation(format("'params': {'P': [1]}, 'constraints': ['%s']", nested("(", "P", ")", 199)));
    expect_taken(64, "space op.json");
    write_operation(format("'params': {'P': [1]}, 'constraints': ['%s']", nested("(", "P", ")", 200)));
    expect_refused(64, "space op.json", "the limit is 200 levels");
    write_operation(format("'params': {'P': [1]}, 'constraints': ['%s']", nested("(", "P", ")", 500000)));
    expect_refused(64, "space op.json", "the limit is 200 levels");
    expect_taken(64, format("best elementwise/fused rows=8 cols=8 --expr y=%s", nested("(", "x", ")", 32)));
    expect_refused(64, format("best elementwise/fused rows=8 cols=8 --expr y=%s", nested("(", "x", ")", 33)),
                   "limit of 32");
}

static void the_length_of_a_value_list(void **state)
{
    static const char *const too_long[] = { "{'range': [0, 1048576]}", "{'range': [0, 9007199254740991]}",
                                            "'range(1048577)'", "'list(range(10 ** 15))'" };
    open_capped_daemon(1024);
    write_operation(format("'params': {'P': {'range': [1, %d]}}", HONE_MAX_LIST));
    expect_taken(256, "space op.json");
    for (size_t i = 0; i < HONE_COUNT(too_long); i++) {
        write_operation(format("'params': {'P': %s}", too_long[i]));
        expect_refused(128, "space op.json", "limit of 1048576");
    }
    const char *params = "'Q': [1]";
    for (int i = 0; i < 63; i++)
        params = format("%s, 'P%d': {'range': [1, %d]}", params, i, HONE_MAX_LIST);
    write_operation(format("'params': {%s}", params));
    expect_refused(256, "space op.json", "P7: the parameters have more values in all than the limit of 8388608");
}

static void the_shapes_in_a_job(void **state)
{
    static const char problem[] = "{'shape': {'m': 8, 'n': 8, 'k': 8}}";
    static const char request[] = "{'op': 'gemm', 'device': 'sim:910b2', 'problems': [%s%s]}";
    struct wire *wire = open_capped_daemon(1024);
    const char *others = repeated(format("%s,", problem), HONE_MAX_PROBLEMS - 1);
    assert_contains(text_at(wire_call(wire, "submit", format(request, others, "{},{}")), "error.message"),
                    "1 to 100000 problems, not 100001");
    assert_int_equal(integer_at(wire_call(wire, "submit", format(request, others, problem)), "result.job"), 1);
}

static void queue_for_another_device(int count)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open("hone.db", &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 1000 * PATIENCE_SECONDS);
    int code = sqlite3_exec(db,
                            format("WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c WHERE n < %d)"
                                   " INSERT INTO jobs (state, op, device, priority, problems, uid)"
                                   " SELECT 'queued', 'gemm/basic', 'sim:busy', 0, 1, '%d-' || n FROM c",
                                   count, count),
                            NULL, NULL, NULL);
    sqlite3_close(db);
    assert_int_equal(code, SQLITE_OK);
}

static void the_queue(void **state)
{
    wire_call(open_capped_daemon(1024), "status", "{}");
    queue_for_another_device(HONE_MAX_QUEUE - 1);
    expect_taken(64, "tune " SMALL_GEMM);
    queue_for_another_device(1);
    expect_refused(64, "submit " SMALL_GEMM, "the queue is at its limit of 100000 jobs");
    expect_taken(64, "cancel 1");
    expect_taken(64, "submit " SMALL_GEMM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(the_size_of_a_request),
        home_test(the_nesting_of_json),
        home_test(the_values_in_json),
        home_test(the_size_of_a_source),
        home_test(the_nesting_of_expressions),
        home_test(the_size_of_a_decompressed_file),
        home_test(the_length_of_a_value_list),
        home_test(the_shapes_in_a_job),
        home_test(the_queue),
    };
    return cmocka_run_group_tests_name("limits", tests, NULL, NULL);
}
