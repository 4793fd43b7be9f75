/* Apart from serve.c, so that a program can link a device without every back end. */
#include "backends/worker.h"

#include "core/clock.h"
#include "proto/line.h"

void hone_worker_enter(struct hone_worker *worker, enum hone_phase phase)
{
    double now = hone_now();
    if (!worker || (phase == worker->phase && now - worker->noticed < HONE_NOTICE_SECONDS))
        return;
    worker->phase = phase;
    worker->noticed = now;

    struct hone_error ignored; /* The next reply finds out that the daemon has gone. */
    cJSON *notice = cJSON_CreateObject();
    cJSON_AddStringToObject(notice, "phase", hone_phase_names[phase]);
    hone_line_send(worker->socket, notice, &ignored);
    cJSON_Delete(notice);
}
