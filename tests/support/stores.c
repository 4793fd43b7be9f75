#include "tests/support/stores.h"

void set_chip(const char *members)
{
    write_file("chips/lab.json", quoted(format("{'like': '910b2'%s%s}", members[0] ? ", " : "", members)));
}

void set_store_aside(const char *file)
{
    expect_hone(0, "backup %s", file);
    empty_store();
}

const char *store_content(void)
{
    static const char *const listings[] = {
        "json_array(problem, device, operation, config, time_ns, default_time_ns, verified, updated) FROM answer_list",
        "json_array(problem, device, operation, config, pinned) FROM pin_list",
        "json_array(problem, device, operation, config, status, verified, time_ns, measured) FROM trial_list",
        "json_array(at, problem, fingerprint, config, event, verdict, time_ns) FROM history_list",
        "json_array(state, op, device, problems, problems_done, trials, submitted) FROM job_list",
        "json_array(name, state, started, jobs, regressions) FROM night_list",
        "json_array(stage, ns) FROM sample_sets",
        "json_array(r.op, r.name, identity) FROM registrations r JOIN operations o ON o.id = operation_id",
    };
    const char *text = "";
    for (size_t i = 0; i < HONE_COUNT(listings); i++)
        text =
            format("%s%s\n", text,
                   query("WITH listing (line) AS (SELECT %s ORDER BY 1) SELECT group_concat(line, '\n') FROM listing",
                         listings[i]));
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
    assert_string_equal(query("PRAGMA foreign_key_check"), "");
    return text;
}

void write_copying_operation(const char *data)
{
    write_file("src.bin", data);
    write_operation(
        "kernel void run(global float *out, global float *src)\n"
        "{ out[get_global_id(0)] = src[get_global_id(0)]; }",
        "'params': {'UNUSED': [1]}, 'args': [{'name': 'out', 'dtype': 'fp32', 'size': 4, 'access': 'write'},"
        " {'name': 'src', 'dtype': 'fp32', 'size': 4, 'access': 'read', 'fill': {'file': 'src.bin'}}],"
        " " ITEM_PER_ELEMENT);
}
