/* Data files: how the client reads them, and how they reach the daemon as blobs. */
#include "proto/blob.h"
#include "proto/formats/operation_file.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER(descr, order, shape) "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }"
#define FOUR_FLOATS HEADER("'<f4'", "False", "(2, 2)")
#define ABC "'hash': '06b05ab6733a618578af5f94892f3950', 'size': 3"

static const float four[] = { 1, 2, 3, 4 };

/* A raw file if `version` is 0. */
static void write_array(const char *path, int version, const char *header, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        give_up("cannot write %s", path);
    if (version) {
        uint32_t length = (uint32_t)strlen(header);
        fprintf(file, "\x93NUMPY%c%c", version, 0);
        fwrite(&length, version == 1 ? 2 : 4, 1, file);
        fputs(header, file);
    }
    fwrite(data, 1, size, file);
    assert_int_equal(fclose(file), 0);
}

static void write_operation(const char *size, const char *fill, const char *expect)
{
    write_file("k.cl", "__kernel void twice(__global float *y, __global const float *x)\n"
                       "{ y[get_global_id(0)] = FACTOR * x[get_global_id(0)]; }");
    write_file("op.json",
               quoted(format("{'kind': 'twice', 'source': 'k.cl', 'shape': ['n'], 'params': {'FACTOR': [3, 2]},"
                             " 'launches': [{'kernel': 'twice', 'global': %s}], 'args': ["
                             "  {'name': 'y', 'dtype': 'fp32', 'size': %s, 'access': 'write', 'expect': %s},"
                             "  {'name': 'x', 'dtype': 'fp32', 'size': %s, 'access': 'read', 'fill': %s}]}",
                             size, size, expect, size, fill)));
}

/* The self-contained document, or the error. */
static const char *resolved(const char *path)
{
    struct hone_error err;
    struct hone_operation_extras extras = { 0 };
    struct hone_operation *op = hone_operation_file_read_all(path, &extras, &err);
    hone_data_files_clear(&extras.data);
    const char *text = op ? print_json(op->document) : format("%s", err.message);
    hone_operation_free(op);
    return text;
}

static void only_the_elements_count(void **state)
{
    static const char *const headers[] = { "", FOUR_FLOATS, HEADER("'<f4'", "True", "(4L, 1L)"),
                                           HEADER("\"=f4\"", "False", "(4,)") };
    for (int version = 0; version <= 3; version++) {
        const char *path = format("x%d.%s", version, version ? "npy" : "bin");
        write_array(path, version, headers[version], four, sizeof four);
        write_operation("4", format("{'file': '%s'}", path), "0");
        assert_contains(resolved("op.json"),
                        quoted(format("'fill':{'blob':'%s'}", hone_hash_bytes(four, sizeof four).text)));
    }
}

static void unusable_arrays_say_why(void **state)
{
    static const struct {
        int version;
        const char *header;
        size_t size;
        const char *cause;
    } arrays[] = {
        { 1, HEADER("'<f8'", "False", "(2,)"), 16, "holds fp64, but the argument is fp32; save a.astype('float32')" },
        { 1, HEADER("'>f4'", "False", "(4,)"), 16, "big-endian" },
        { 1, HEADER("'<f4'", "True", "(2, 2)"), 16, "Fortran order" },
        { 1, HEADER("'<c8'", "False", "(2,)"), 16, "dtype '<c8'" },
        { 1, HEADER("[('a', '<f4')]", "False", "(4,)"), 16, "records" },
        { 1, HEADER("'<f4'", "False", "()"), 4, "holds 1 elements of fp32, but the argument has 4" },
        { 1, HEADER("'<f4'", "False", "(-4,)"), 16, "malformed" },
        { 1, FOUR_FLOATS, 12, "promises 16 bytes of elements, but 12 follow" },
        { 1, "{}", 16, "no 'descr'" },
        { 4, FOUR_FLOATS, 16, "version 4" },
        { 0, "", 16, "not a .npy file" },
    };
    write_operation("4", "{'file': 'x.npy'}", "0");
    assert_contains(expect_hone(2, "tune op.json n=4")->err, "op.json: args[1] (x): fill: x.npy: No such file");
    for (size_t i = 0; i < HONE_COUNT(arrays); i++) {
        write_array("x.npy", arrays[i].version, arrays[i].header, four, arrays[i].size);
        assert_contains(resolved("op.json"), arrays[i].cause);
    }
    write_file("x.npy", "\x93NUMPY\x01");
    assert_contains(resolved("op.json"), "ends inside");
    write_operation("'n'", "0", "{'file': 'odd.bin'}");
    write_file("odd.bin", "12345");
    assert_contains(resolved("op.json"), "args[0] (y): expect: odd.bin has 5 bytes");
}

static void large_files_decide_a_search(void **state)
{
    size_t count = HONE_MAX_CHUNK_BYTES / sizeof(float) + 1001;
    float *x = kept_memory(count * sizeof *x), *y = kept_memory(count * sizeof *y);
    for (size_t i = 0; i < count; i++) {
        x[i] = (float)i;
        y[i] = 2 * x[i];
    }
    write_array("x.npy", 1, format(HEADER("'<f4'", "False", "(%zu,)"), count), x, count * sizeof *x);
    write_array("y.bin", 0, "", y, count * sizeof *y);
    write_operation("'n'", "{'file': 'x.npy'}", "{'file': 'y.bin'}");
    assert_int_equal(integer_at(hone_json("tune op.json n=%zu", count), "results.0.config.FACTOR"), 2);
    assert_contains(expect_hone(1, "tune twice n=4")->err, "4 elements of fp32 take 16");

    assert_int_equal(rename("y.bin", "moved.bin"), 0);
    write_operation("'n'", "{'file': 'x.npy'}", "{'file': 'moved.bin'}");
    assert_true(cJSON_IsFalse(json_at(hone_json("best op.json n=%zu", count), "stale")));
    write_array("moved.bin", 0, "", x, count * sizeof *x);
    assert_true(cJSON_IsTrue(json_at(hone_json("best op.json n=%zu", count), "stale")));
}

static const char *listing(const char *files)
{
    write_file("work/op.json", quoted(format("{'kind': 'c', 'command': {'run': ['./run']}, 'files': [%s]}", files)));
    return resolved("work/op.json");
}

static void listed_files_stay_in_their_folder(void **state)
{
    write_file("work/run", "abc");
    write_file("work/inc/empty.npy", "");
    write_file("outside", "");
    assert_int_equal(chmod("work/run", 0700), 0);
    assert_contains(listing("'./run', 'inc//empty.npy'"),
                    quoted(format("[{'name':'run','blob':'%s','executable':true},"
                                  "{'name':'inc/empty.npy','blob':'%s','executable':false}]",
                                  hone_hash_bytes("abc", 3).text, hone_hash_bytes("", 0).text)));
    expect_hone(0, "submit work/op.json");
    assert_int_equal(access(format("blobs/%s", hone_hash_bytes("", 0).text), F_OK), 0);
    assert_contains(listing("'run', 'inc/../../outside'"), "files[1]: 'inc/../../outside' leads out");
    assert_contains(listing("'/outside'"), "leads out");
    assert_contains(listing("'run', './run'"), "listed twice");
    assert_contains(listing("'inc'"), "work/inc: not a regular file");
}

static const char *blob(struct wire *wire, const char *members)
{
    const cJSON *reply = wire_call(wire, "blob", format("{%s}", members)), *result = hone_json_get(reply, "result");
    return result ? format("%s", hone_json_pairs(result).text) : text_at(reply, "error.message");
}

static void uploads_resume_and_are_verified(void **state)
{
    const char *path = format("blobs/%s", hone_hash_bytes("abc", 3).text);
    write_operation("4", format("{'blob': '%s'}", hone_hash_bytes("abc", 3).text), "0");
    assert_contains(expect_hone(2, "submit op.json n=4")->err, "the fill of x: the daemon does not have the blob");
    struct wire *wire = wire_open(), *other = wire_open();
    assert_contains(blob(wire, "'hash': '../hone.db', 'size': 3"), "32 lower-case hex digits");
    assert_contains(blob(wire, "'hash': '06b05ab6733a618578af5f94892f3950', 'size': 1e12"), "limit of 16");
    assert_contains(blob(wire, ABC ", 'offset': -1"), "'offset' must be");
    assert_contains(blob(wire, ABC ", 'data': 'YW!j'"), "base64");
    assert_contains(blob(wire, ABC ", 'offset': 1, 'data': 'YWJj'"), "beyond 'size'");
    assert_contains(blob(wire, ABC ", 'data': 'YWJk'"), "was dropped");

    assert_string_equal(blob(wire, ABC), "stored=false received=0");
    assert_string_equal(blob(wire, ABC ", 'data': 'YQ=='"), "stored=false received=1");
    assert_string_equal(blob(other, ABC ", 'data': 'YWI='"), "stored=false received=1");
    assert_int_not_equal(access(path, F_OK), 0);
    assert_string_equal(blob(other, ABC ", 'offset': 1, 'data': 'YmM='"), "stored=true received=3");
    assert_string_equal(blob(wire, ABC ", 'data': 'YWJk'"), "stored=true received=3");
    assert_string_equal(read_file(path), "abc");
    assert_int_not_equal(access(format("%s.part", path), F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(only_the_elements_count),         home_test(unusable_arrays_say_why),
        home_test(large_files_decide_a_search),     home_test(listed_files_stay_in_their_folder),
        home_test(uploads_resume_and_are_verified),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
