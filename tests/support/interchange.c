#include "tests/support/interchange.h"

#include <stdio.h>

void empty_store(void)
{
    expect_hone(0, "stop");
    assert_int_equal(remove("hone.db"), 0);
    remove("hone.db-wal");
    remove("hone.db-shm");
}

const cJSON *exported(const char *arguments)
{
    return json_at(hone_json("export %s", arguments), "answers");
}

void write_unbuilt_operation(const char *params)
{
    write_operation(
        "kernel void run(global float *out) {}\n",
        format("'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'}]," ITEM_PER_ELEMENT
               ", 'attributes': {'note': '', 'device': 0}, 'params': {}"));
    cJSON *document = parse_json(read_file("mine.json"));
    hone_json_put_copy(document, "params", parse_json(params));
    write_file("mine.json", print_json(document));
}

const cJSON *import_answers(const cJSON *answers)
{
    write_file("rows.json",
               format("{\"format\": \"hone-answers\", \"version\": 1, \"answers\": %s}", print_json(answers)));
    return hone_json("import rows.json mine.json");
}

void assert_alike(const cJSON *left, const cJSON *right, const char *members)
{
    assert_int_equal(cJSON_GetArraySize(left), cJSON_GetArraySize(right));
    for (const cJSON *a = left->child, *b = right->child; a && b; a = a->next, b = b->next) {
        char *rest = format("%s", members);
        for (const char *name; (name = strsep(&rest, " "));)
            if (!cJSON_Compare(json_at(a, name), json_at(b, name), true))
                give_up("'%s' differs between\n%s and\n%s", name, print_json(a), print_json(b));
    }
}
