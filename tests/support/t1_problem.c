#include "tests/support/t1_problem.h"

static void change(cJSON *object, const char *members)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, parse_json(quoted(format("{%s}", members))))
        hone_json_put_copy(object, member->string, member);
}

void write_t1(const char *root, const char *space, const char *kernel)
{
    cJSON *json = parse_json(
        quoted("{'ConfigurationSpace': {'TuningParameters': [{'Name': 'WG', 'Type': 'uint', 'Values': '[2, 4, 8]'}]},"
               " 'KernelSpecification': {'Language': 'OpenCL', 'KernelName': 'fill', 'KernelFile': 'k.cl',"
               "  'GlobalSize': {'X': '24'}, 'LocalSize': {'X': 'WG'}, 'Arguments': [" T1_OUTPUT "]}}"));
    change(hone_json_get(json, "ConfigurationSpace"), space);
    change(hone_json_get(json, "KernelSpecification"), kernel);
    change(json, root);
    write_file("p.json", print_json(json));
}
