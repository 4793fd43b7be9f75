#include "tests/support/traces.h"

#include "backends/sim/timing.h"
#include "backends/sim/trace.h"
#include "tests/support/test.h"

#include <math.h>

void check_trace(const struct hone_sim_kernel *kernel)
{
    char *text = NULL;
    size_t size = 0;
    double ends[4096] = { 0 }, last = 0;
    const cJSON *event;
    FILE *file = open_memstream(&text, &size);
    hone_sim_trace(kernel, file);
    fclose(file);
    const cJSON *trace = parse_json(text);
    free(text);
    assert_true(size < 5000000);
    assert_true(cJSON_IsTrue(json_at(trace, "otherData.simulated")));
    cJSON_ArrayForEach (event, json_at(trace, "traceEvents")) {
        if (!hone_json_is(event, "ph", "X"))
            continue;
        double start = hone_json_number(event, "ts", -1), *end = &ends[(size_t)hone_json_number(event, "tid", 0)];
        assert_true(start >= *end - 1e-4);
        *end = start + hone_json_number(event, "dur", 0);
        last = fmax(last, *end);
    }
    assert_true(fabs(last * 1e3 / hone_sim_time(kernel).ns - 1) <= 1e-3);
}
