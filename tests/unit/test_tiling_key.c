/* Tiling keys, against keys computed by Ascend C's own encoder (tests/data names the source) and by round trips. */
#include "core/random.h"
#include "core/space.h"
#include "core/tiling_key.h"
#include "tests/support/home.h"

static struct hone_operation *parse_params(cJSON *params, struct hone_error *err)
{
    cJSON *document = parse_json(quoted("{'kind': 'k', 'language': 'none'}"));
    hone_json_put_copy(document, "params", params);
    return hone_operation_parse(document, err);
}

/* Ascend ties a field to a tensor with a marker among its values; an operation file says "tied_to". Its RANGE mode
 * has no single values. */
static void declare_field(cJSON *params, const cJSON *field)
{
    static const char *const theirs[] = { "uint", "bool", "dtype", "format", "shared_kernel_type" };
    static const char *const ours[] = { "int", "bool", "dtype", "layout", "kernel_type" };
    const cJSON *value;
    cJSON *param = cJSON_AddObjectToObject(params, format("p%d", cJSON_GetArraySize(params)));
    int type = hone_name_index(text_at(field, "type"), theirs, HONE_COUNT(theirs));
    if (type < 0)
        give_up("unknown field type");
    cJSON_AddStringToObject(param, "type", ours[type]);
    hone_json_put_copy(param, "bits", json_at(field, "bits"));
    hone_json_put_copy(param, "ranges", hone_json_get(field, "ranges"));
    cJSON *values = cJSON_AddArrayToObject(param, "values");
    cJSON_ArrayForEach (value, json_at(field, "values"))
        if (value->valuedouble < 100000000 && !hone_json_is(field, "mode", "range"))
            cJSON_AddItemToArray(values, cJSON_Duplicate(value, false));
}

/* The vector's key as hone gives it, or NULL if hone refuses the declaration or the values. */
static const char *encode_vector(const cJSON *vector)
{
    struct hone_error err;
    const cJSON *item;
    const char *text = NULL;
    cJSON *params = keep_json(cJSON_CreateObject()), *config = keep_json(cJSON_CreateObject());
    cJSON_ArrayForEach (item, json_at(vector, "declaration"))
        declare_field(params, item);
    cJSON_ArrayForEach (item, json_at(vector, "values"))
        hone_json_put_copy(config, format("p%d", cJSON_GetArraySize(config)), item);
    struct hone_operation *op = parse_params(params, &err);
    struct hone_binding binding = { .op = op };
    struct hone_value decoded[HONE_MAX_PARAMS];
    uint64_t key;
    if (op && hone_bind_config(&binding, config, &err) == HONE_OK &&
        hone_key_encode(op->params, op->param_count, binding.slots, &key, &err) == HONE_OK) {
        text = format("0x%016llx", (unsigned long long)key);
        assert_int_equal(hone_key_decode(op->params, op->param_count, key, decoded, &err), HONE_OK);
        for (size_t p = 0; p < op->param_count; p++)
            assert_true(hone_value_equal(decoded[p], binding.slots[p]));
    }
    hone_operation_free(op);
    return text;
}

static void matches_ascend_and_refuses_its_quirks(void **state)
{
    const cJSON *vectors =
        json_at(parse_json(read_file(HONE_SOURCE_DIR "/tests/data/tiling_key_vectors.json")), "vectors");
    const cJSON *vector;
    assert_int_equal(cJSON_GetArraySize(vectors), 28);
    cJSON_ArrayForEach (vector, vectors) {
        const char *key = encode_vector(vector);
        const char *expected = strcmp(text_at(vector, "kind"), "ok") == 0 ? text_at(vector, "key_hex") : "refused";
        assert_string_equal(format("%s %s", text_at(vector, "name"), key ? key : "refused"),
                            format("%s %s", text_at(vector, "name"), expected));
    }
}

static void derived_widths_follow_the_written_order(void **state)
{
    struct hone_error err;
    struct hone_operation *op =
        parse_params(parse_json(quoted("{'Z': [8, 2, 4], 'F': [0.5, 1.5], 'S': ['b', 'a', 'c', 'd', 'e'],"
                                       " 'L': {'type': 'layout', 'values': ['column', 'row']}, 'B': [true, false]}")),
                     &err);
    if (!op)
        give_up("%s", err.message);
    struct hone_value values[] = { hone_int(4), hone_float(1.5), hone_string("e"), hone_string("row"),
                                   hone_bool(true) };
    uint64_t key;
    assert_int_equal(hone_key_encode(op->params, op->param_count, values, &key, &err), HONE_OK);
    assert_int_equal(key, 2 | 1 << 2 | 4 << 3 | 1 << 6 | 1 << 7);
    assert_int_not_equal(hone_key_decode(op->params, op->param_count, 3, values, &err), HONE_OK);
    assert_contains(err.message, "no value of Z");
    assert_int_not_equal(hone_key_decode(op->params, op->param_count, 1 << 8, values, &err), HONE_OK);
    hone_operation_free(op);
}

static void a_space_too_wide_for_derived_widths_has_no_key(void **state)
{
    struct hone_error err;
    struct hone_value values[7] = { 0 };
    cJSON *params = keep_json(cJSON_CreateObject());
    for (int p = 0; p < 7; p++)
        hone_json_put_copy(params, format("p%d", p), parse_json(quoted("{'range': [0, 1000]}")));
    struct hone_operation *op = parse_params(params, &err);
    if (!op)
        give_up("%s", err.message);
    assert_true(cJSON_IsNull(keep_json(hone_key_to_json(op->params, op->param_count, values))));
    hone_operation_free(op);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_ascend_and_refuses_its_quirks),
        cmocka_unit_test(derived_widths_follow_the_written_order),
        cmocka_unit_test(a_space_too_wide_for_derived_widths_has_no_key),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}
