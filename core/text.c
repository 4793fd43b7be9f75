#include "core/text.h"

#include "core/error.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

void hone_append(char *buffer, size_t size, const char *fmt, ...)
{
    size_t used = strlen(buffer);
    va_list args;
    va_start(args, fmt);
    vsnprintf(buffer + used, size - used, fmt, args);
    va_end(args);
}

const char *hone_first_error_line(const char *log)
{
    const char *start = strstr(log, "error");
    while (start && start > log && start[-1] != '\n')
        start--;
    return start ? start : log + strspn(log, "\n");
}

void hone_append_item(char *buffer, size_t size, const char *item)
{
    hone_append(buffer, size, "%s%s", buffer[0] ? ", " : "", item);
}

bool hone_next_item(const char **list, char *item, size_t size)
{
    const char *start = *list + strspn(*list, ", ");
    *list = start + strcspn(start, ", ");
    snprintf(item, size, "%.*s", (int)(*list - start), start);
    return *list > start;
}

int hone_name_index(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return (int)i;
    return -1;
}

int hone_text_order(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

size_t hone_word_length(const char *text)
{
    size_t length = 0;
    while (is_word_char(text[length]))
        length++;
    return length;
}

bool hone_is_identifier(const char *name)
{
    return name[0] && !isdigit((unsigned char)name[0]) && !name[hone_word_length(name)];
}

bool hone_mentions(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !is_word_char(at[-1])) && !is_word_char(at[length]))
            return true;
    return false;
}

/* 0 unless a valid character starts at `at`. */
static size_t utf8_length(const unsigned char *at)
{
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    if (*at < 0xc0 || *at >= 0xf8)
        return *at < 0x80;
    size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    uint32_t code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void hone_mend_utf8(char *text)
{
    while (*text) {
        size_t length = utf8_length((const unsigned char *)text);
        if (length == 0)
            *text = '?';
        text += MAX(length, 1);
    }
}

/* Levenshtein distance over the first characters, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[65], length = strnlen(b, HONE_COUNT(row) - 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < HONE_COUNT(row) - 1; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

struct hone_hint hone_suggest(const char *name, const char *const *known, size_t count)
{
    struct hone_hint hint = { "" };
    char list[sizeof hint.text - 100] = "";
    const char *nearest = NULL;
    size_t least = strlen(name) / 3 + 2;
    for (size_t i = 0; i < count; i++) {
        if (!known[i])
            continue;
        size_t distance = edit_distance(name, known[i]);
        if (distance < least && distance < MAX(strlen(name), strlen(known[i]))) {
            least = distance;
            nearest = known[i];
        }
        hone_append_item(list, sizeof list, known[i]);
    }
    if (nearest)
        hone_append(hint.text, sizeof hint.text, "did you mean '%s'? ", nearest);
    hone_append(hint.text, sizeof hint.text, "(known: %s)", list[0] ? list : "none");
    return hint;
}

bool hone_parse_duration(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "ms", 1e-3 }, { "min", 60 }, { "sec", 1 }, { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
    *seconds = 0;
    for (const char *at = text; *at;) {
        char *end;
        double amount = strtod(at, &end);
        size_t u = 0;
        if (end == at || amount < 0)
            return false;
        end += strspn(end, " ");
        while (u < HONE_COUNT(units) && strncasecmp(end, units[u].name, strlen(units[u].name)) != 0)
            u++;
        if (u == HONE_COUNT(units)) {
            *seconds = at == text && !*end ? amount : 0;
            break;
        }
        *seconds += amount * units[u].seconds;
        at = end + strlen(units[u].name);
    }
    return *seconds > 0 && isfinite(*seconds);
}

static struct hone_label scaled(double amount, double step, const char *const *units, size_t count)
{
    struct hone_label label;
    size_t unit = 0;
    for (; amount >= step && unit + 1 < count; unit++)
        amount /= step;
    int decimals = unit == 0 || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
    snprintf(label.text, sizeof label.text, "%.*f %s", decimals, amount, units[unit]);
    return label;
}

struct hone_label hone_format_ns(double ns)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    return scaled(ns, 1000, units, HONE_COUNT(units));
}

struct hone_label hone_format_bytes(double bytes)
{
    static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    return scaled(bytes, 1024, units, HONE_COUNT(units));
}

struct hone_hash hone_hash_spell(uint64_t high, uint64_t low)
{
    struct hone_hash hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64 "%016" PRIx64, high, low);
    return hash;
}

struct hone_hash hone_hash_bytes(const void *data, size_t size)
{
    XXH128_hash_t digest = XXH3_128bits(data, size);
    return hone_hash_spell(digest.high64, digest.low64);
}

struct hone_hash hone_hash_chain(struct hone_hash first, const char *text)
{
    struct hone_hash pair[2] = { first, hone_hash_bytes(text, strlen(text)) };
    return hone_hash_bytes(pair, sizeof pair);
}

bool hone_is_hash(const char *text)
{
    size_t digits = sizeof(struct hone_hash) - 1;
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}
