#include "proto/blob.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char *hone_base64_encode(const unsigned char *data, size_t size)
{
    char *text = malloc(howmany(size, 3) * 4 + 1), *out = text;
    if (!text)
        return NULL;
    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *out++ = (char)(i <= count ? alphabet[(group >> (18 - 6 * i)) & 63] : '=');
    }
    *out = '\0';
    return text;
}

bool hone_base64_decode(char *text, size_t *size)
{
    unsigned char values[256] = { 0 };
    size_t digits = strspn(text, alphabet), padding = strspn(text + digits, "=");
    if (text[digits + padding] || padding > 2 || (digits + padding) % 4 != 0)
        return false;
    for (size_t i = 0; alphabet[i]; i++)
        values[(unsigned char)alphabet[i]] = (unsigned char)i;

    uint32_t bits = 0;
    *size = 0;
    for (size_t i = 0; i < digits; i++) {
        bits = bits << 6 | values[(unsigned char)text[i]];
        if (i % 4 > 0)
            text[(*size)++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    return true;
}

bool hone_hash_file(int fd, struct hone_hash *hash)
{
    char chunk[32 << 10];
    ssize_t size;
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return false;
    XXH3_128bits_reset(state);
    for (off_t at = 0; (size = pread(fd, chunk, sizeof chunk, at)) > 0; at += size)
        XXH3_128bits_update(state, chunk, (size_t)size);
    XXH128_hash_t digest = XXH3_128bits_digest(state);
    *hash = hone_hash_spell(digest.high64, digest.low64);
    XXH3_freeState(state);
    return size == 0;
}
