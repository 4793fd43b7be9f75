#include "core/source.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_INCLUDE_DIRECTORIES 256
#define MAX_NESTING 64

struct inliner {
    struct hone_files files;
    const char *base;
    cJSON *directories; /* of -I options */
    FILE *out;
    struct hone_hash open[MAX_NESTING]; /* the files being inlined, outermost first */
    size_t depth, bytes_read;
};

static enum hone_status inline_file(struct inliner *in, const char *directory, const char *name,
                                    struct hone_error *err);

/* What follows `#word` on this line, or NULL if the line is no such directive. */
static const char *directive(const char *line, const char *word)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    return strncmp(line, word, strlen(word)) == 0 ? line + strlen(word) + strspn(line + strlen(word), " \t") : NULL;
}

/* Whether a block comment is open at the end of a line. */
static bool ends_in_comment(const char *at, const char *end, bool in_comment)
{
    for (; at < end; at++) {
        if (at[0] == (in_comment ? '*' : '/') && at[1] == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            at++;
        } else if (!in_comment && at[0] == '/' && at[1] == '/') {
            break;
        } else if (!in_comment && *at == '"') {
            at += 1 + strcspn(at + 1, "\"\n");
        }
    }
    return in_comment;
}

static void print_position(FILE *out, size_t line, const char *name)
{
    fprintf(out, "#line %zu \"", line);
    for (; *name; name++)
        fputc(*name == '"' || *name == '\\' || *name < ' ' ? '_' : *name, out);
    fputs("\"\n", out);
}

static enum hone_status inline_include(struct inliner *in, const char *directory, const char *name,
                                       struct hone_error *err)
{
    char path[PATH_MAX];
    const cJSON *extra;
    enum hone_status status = inline_file(in, directory, name, err);
    cJSON_ArrayForEach (extra, in->directories) {
        if (status != HONE_NOT_FOUND)
            break;
        bool absolute = extra->valuestring[0] == '/';
        snprintf(path, sizeof path, "%s/%s", absolute ? "" : in->base, extra->valuestring);
        status = inline_file(in, path, name, err);
    }
    return status == HONE_NOT_FOUND ? inline_file(in, in->base, name, err) : status;
}

static enum hone_status inline_text(struct inliner *in, const char *directory, const char *name, const char *text,
                                    struct hone_error *err)
{
    bool in_comment = false, guarded = false;
    size_t number = 1;
    print_position(in->out, number, name);
    for (const char *line = text, *end; *line; line = *end ? end + 1 : end, number++) {
        end = line + strcspn(line, "\n");
        const char *included = in_comment ? NULL : directive(line, "include");
        const char *pragma = in_comment ? NULL : directive(line, "pragma");
        enum hone_status status = HONE_NOT_FOUND;
        if (included && (*included == '"' || *included == '<')) {
            char target[PATH_MAX];
            size_t length = strcspn(included + 1, "\">\n");
            snprintf(target, sizeof target, "%.*s", (int)length, included + 1);
            status = inline_include(in, directory, target, err);
            if (status == HONE_OK && included[1 + length] && included + 2 + length <= end)
                line = included + 2 + length;
        } else if (pragma && !guarded && strncmp(pragma, "once", strlen("once")) == 0) {
            const char *hash = in->open[in->depth - 1].text;
            fprintf(in->out, "#ifndef HONE_ONCE_%s\n#define HONE_ONCE_%s\n", hash, hash);
            guarded = true;
            line = pragma + strlen("once");
            status = HONE_OK;
        }
        if (status != HONE_OK && status != HONE_NOT_FOUND)
            return status;
        if (status == HONE_OK)
            print_position(in->out, number, name);
        fprintf(in->out, "%.*s\n", (int)(end - line - (end > line && end[-1] == '\r')), line);
        in_comment = ends_in_comment(line, end, in_comment);
    }
    fputs(guarded ? "#endif\n" : "", in->out);
    return HONE_OK;
}

/* A file that includes itself, however indirectly, relies on its guard and gives nothing the second time. */
static enum hone_status inline_file(struct inliner *in, const char *directory, const char *name, struct hone_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", name[0] == '/' ? "" : directory, name + (name[0] == '/'));
    char *text = in->files.read(in->files.context, path, err);
    if (!text)
        return hone_failure(err);
    enum hone_status status = HONE_OK;
    for (char *at = text; (at = strchr(at, '\r')); at++)
        *at = at[1] == '\n' ? '\r' : '\n'; /* To a compiler, a lone CR ends a line. */
    struct hone_hash hash = hone_hash_bytes(text, strlen(text));
    bool already_open = false;
    for (size_t i = 0; i < in->depth; i++)
        already_open |= strcmp(in->open[i].text, hash.text) == 0;
    in->bytes_read += strlen(text) + (in->depth ? strlen(name) : 0); /* so that empty includes count too */
    if (in->depth == MAX_NESTING || in->bytes_read > HONE_MAX_SOURCE_BYTES) {
        status = hone_fail(err, HONE_INVALID, "at %s, the source passes the limit of %d MiB or %d nested includes",
                           name, HONE_MAX_SOURCE_BYTES >> 20, MAX_NESTING);
    } else if (!already_open) {
        in->open[in->depth++] = hash;
        *strrchr(path, '/') = '\0';
        status = inline_text(in, path, name, text, err);
        in->depth--;
    }
    free(text);
    return status;
}

static enum hone_status inline_member(struct inliner *in, cJSON *object, struct hone_error *err)
{
    const char *name = hone_json_text(object, "source", NULL);
    char *text = NULL;
    size_t size;
    if (!name)
        return HONE_OK;
    in->out = open_memstream(&text, &size);
    if (!in->out)
        return hone_no_memory(err);
    enum hone_status status = inline_file(in, in->base, name, err);
    if (fclose(in->out) != 0)
        status = hone_no_memory(err);
    if (status == HONE_OK) {
        hone_json_put(object, "source_text", cJSON_CreateString(text));
        cJSON_DeleteItemFromObjectCaseSensitive(object, "source");
    } else {
        hone_error_prefix(err, "source");
    }
    free(text);
    return status;
}

/* Moves the directories of "-Idir", "-I dir" and "-I", "dir" out of the options. */
static cJSON *take_directories(cJSON *options)
{
    cJSON *directories = cJSON_CreateArray();
    bool awaited = false;
    for (cJSON *option = cJSON_IsArray(options) ? options->child : NULL, *next; option; option = next) {
        const char *text = cJSON_IsString(option) ? option->valuestring : "";
        next = option->next;
        if (!awaited && strncmp(text, "-I", 2) != 0)
            continue;
        text += awaited ? 0 : 2 + strspn(text + 2, " ");
        awaited = !awaited && !*text;
        if (!awaited)
            cJSON_AddItemToArray(directories, cJSON_CreateString(text));
        cJSON_Delete(cJSON_DetachItemViaPointer(options, option));
    }
    return directories;
}

enum hone_status hone_source_inline(cJSON *document, const char *directory, struct hone_files files,
                                    struct hone_error *err)
{
    struct inliner in = { files, directory, take_directories(hone_json_get(document, "options")), .depth = 0 };
    enum hone_status status =
        cJSON_GetArraySize(in.directories) > MAX_INCLUDE_DIRECTORIES
            ? hone_fail(err, HONE_INVALID, "options: more -I directories than the limit of %d", MAX_INCLUDE_DIRECTORIES)
            : inline_member(&in, document, err);
    if (status == HONE_OK)
        status = inline_member(&in, hone_json_get(document, "reference"), err);
    cJSON_Delete(in.directories);
    return status;
}
