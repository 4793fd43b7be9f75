#include "proto/line.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_SIZE 65536

char *hone_lines_room(struct hone_lines *lines, size_t size)
{
    if (lines->start > 0) {
        memmove(lines->data, lines->data + lines->start, lines->end - lines->start);
        lines->scanned -= lines->start;
        lines->end -= lines->start;
        lines->start = 0;
    }
    if (lines->capacity - lines->end < size) {
        size_t capacity = 2 * lines->end + size;
        char *data = realloc(lines->data, capacity);
        if (!data)
            return NULL;
        lines->data = data;
        lines->capacity = capacity;
    }
    return lines->data + lines->end;
}

const char *hone_lines_next(struct hone_lines *lines, size_t *length)
{
    if (lines->scanned == lines->end)
        return NULL;
    const char *line = lines->data + lines->start;
    const char *newline = memchr(lines->data + lines->scanned, '\n', lines->end - lines->scanned);
    if (!newline) {
        lines->scanned = lines->end;
        return NULL;
    }
    *length = (size_t)(newline - line);
    lines->scanned = lines->start += *length + 1;
    return line;
}

ssize_t hone_lines_read(struct hone_lines *lines, int fd)
{
    char *room = hone_lines_room(lines, READ_SIZE);
    ssize_t got = room ? read(fd, room, READ_SIZE) : -1;
    if (got > 0)
        lines->end += (size_t)got;
    return got;
}

void hone_lines_shrink(struct hone_lines *lines, size_t size)
{
    if (lines->capacity <= 4 * size || lines->end - lines->start > size)
        return;
    hone_lines_room(lines, 0);
    char *data = realloc(lines->data, size);
    if (data) {
        lines->data = data;
        lines->capacity = size;
    }
}

void hone_lines_clear(struct hone_lines *lines)
{
    free(lines->data);
    *lines = (struct hone_lines){ 0 };
}

char *hone_line_format(const cJSON *message, size_t *length)
{
    char *text = hone_json_print(message, length);
    if (text)
        text[(*length)++] = '\n';
    return text;
}

enum hone_status hone_send_all(int fd, const char *text, size_t length, struct hone_error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(fd, text + done, length - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR)
            return hone_fail(err, HONE_IO, "cannot send: %m");
    }
    return HONE_OK;
}

enum hone_status hone_line_send(int fd, const cJSON *message, struct hone_error *err)
{
    size_t length = 0;
    char *text = hone_line_format(message, &length);
    enum hone_status status = text ? hone_send_all(fd, text, length, err) : hone_no_memory(err);
    free(text);
    return status;
}

cJSON *hone_line_receive(struct hone_lines *lines, int fd, struct hone_error *err)
{
    for (;;) {
        size_t length;
        const char *line = hone_lines_next(lines, &length);
        if (line)
            return hone_json_parse_own(line, length, err);
        ssize_t got = hone_lines_read(lines, fd);
        if (got == 0 || (got < 0 && errno != EINTR)) {
            hone_error_set(err, HONE_IO, got == 0 ? "the connection was closed" : "cannot receive: %m");
            return NULL;
        }
    }
}

cJSON *hone_error_to_json(const struct hone_error *err)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "code", err->code);
    cJSON_AddStringToObject(json, "message", err->message);
    return json;
}

enum hone_status hone_error_from_json(const cJSON *json, struct hone_error *err)
{
    /* JSON-RPC's own codes are negative, and all mean that the request was at fault. */
    double code = hone_json_number(json, "code", HONE_IO);
    enum hone_status status = code < HONE_INVALID  ? HONE_INVALID
                              : code > HONE_DENIED ? HONE_IO
                                                   : (enum hone_status)code;
    const char *message = hone_json_text(json, "message", "");
    return hone_fail(err, status, "%s", message[0] ? message : "unknown error");
}
