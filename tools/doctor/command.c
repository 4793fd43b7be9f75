/* The doctor command: runs the checks, and prints what they found. */
#include "tools/cli.h"
#include "tools/doctor/doctor.h"
#include "tools/output.h"

#include <stdarg.h>

static const char *const state_names[DOCTOR_STATE_COUNT] = { "ok", "warning", "fault" };

void doctor_note(struct doctor *doctor, const char *check, enum doctor_state state, const char *remedy, const char *fmt,
                 ...)
{
    char message[2048];
    va_list args;
    va_start(args, fmt);
    vsnprintf(message, sizeof message, fmt, args);
    va_end(args);
    hone_mend_utf8(message);
    cJSON *finding = hone_json_push_object(doctor->findings);
    cJSON_AddStringToObject(finding, "check", check);
    cJSON_AddStringToObject(finding, "state", state_names[state]);
    cJSON_AddStringToObject(finding, "message", message);
    hone_json_put(finding, "remedy", remedy ? cJSON_CreateString(remedy) : NULL);
    doctor->counts[state]++;
}

static void show(const struct doctor *doctor)
{
    const cJSON *finding;
    cJSON_ArrayForEach (finding, doctor->findings) {
        cli_print(stdout, "%-8s %-10s %s\n", hone_json_text(finding, "state", ""), hone_json_text(finding, "check", ""),
                  hone_json_text(finding, "message", ""));
        if (hone_json_get(finding, "remedy"))
            cli_print(stdout, "%19s To do: %s.\n", "", hone_json_text(finding, "remedy", ""));
    }
    printf("\n%s, %s.\n", cli_format_count((double)doctor->counts[DOCTOR_FAULT], "fault").text,
           cli_format_count((double)doctor->counts[DOCTOR_WARNING], "warning").text);
}

enum hone_status cli_doctor(struct cli *cli, struct hone_error *err)
{
    struct doctor doctor = { .device = hone_json_text(cli->options, "--device", NULL) };
    HONE_TRY(hone_paths_find(&doctor.paths, NULL, err));
    cJSON *result = cJSON_CreateObject();
    doctor.findings = cJSON_AddArrayToObject(result, "checks");
    doctor_check_programs(&doctor);
    doctor_check_settings(&doctor);
    doctor_check_socket(&doctor);
    doctor_check_folders(&doctor);
    doctor_check_store(&doctor);
    enum hone_status status = doctor_check_devices(&doctor, err);

    cJSON_AddNumberToObject(result, "faults", (double)doctor.counts[DOCTOR_FAULT]);
    cJSON_AddNumberToObject(result, "warnings", (double)doctor.counts[DOCTOR_WARNING]);
    if (status == HONE_OK && cli->json)
        cli_print_json(result);
    else if (status == HONE_OK)
        show(&doctor);
    cli->exit = doctor.counts[DOCTOR_FAULT] ? CLI_TROUBLE : CLI_DONE;
    cJSON_Delete(result);
    return status;
}
