#include "push/credentials.h"

#include "base/text.h"
#include "os/environment.h"
#include "os/file.h"
#include "view/escape.h"

#include <ctype.h>

enum { SECRET_SIZE_LIMIT = 16384, TELLING_LENGTH = 6 };

static char *header_for(const char *secret) {
    if (!strchr(secret, ':'))
        return xasprintf("Bearer %s", secret);
    struct buffer encoded = {0};
    append_base64(&encoded, (const uint8_t *)secret, strlen(secret));
    char *header = xasprintf("Basic %s", buffer_text(&encoded));
    vec_free(&encoded);
    return header;
}

static bool parse(struct credentials *credentials, const char *text, struct error *error) {
    text += utf8_mark_length(text, strlen(text));
    text += strspn(text, " \t\r\n");
    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    bool plain = size > 0;
    for (size_t i = 0; i < size; i++)
        plain &= !iscntrl((unsigned char)text[i]);
    if (!plain)
        return error_set(error, "credentials are one line: a token, or USER:PASSWORD");
    credentials_free(credentials);
    credentials->secret = xstrndup(text, size);
    credentials->header = header_for(credentials->secret);
    return true;
}

bool credentials_read_file(struct credentials *credentials, const char *path, struct error *error) {
    struct buffer contents = {0};
    bool read =
        file_read(path, SECRET_SIZE_LIMIT, &contents, error) &&
        (parse(credentials, buffer_text(&contents), error) || error_prefix(error, "%s", path));
    vec_free(&contents);
    return read;
}

bool credentials_take_variable(struct credentials *credentials, const char *name,
                               struct error *error) {
    char *value = environment_take(name);
    bool taken =
        !value || !*value || parse(credentials, value, error) || error_prefix(error, "%s", name);
    free(value);
    return taken;
}

/* A part is enough, as the whole may have been escaped or cut. */
static bool has_part_of(const char *text, const char *secret) {
    size_t length = strlen(secret), part_length = MIN_OF(length, (size_t)TELLING_LENGTH);
    for (size_t at = 0; length && at + part_length <= length; at++) {
        char part[TELLING_LENGTH + 1] = "";
        memcpy(part, secret + at, part_length);
        if (strstr(text, part))
            return true;
    }
    return false;
}

bool credentials_show_in(const struct credentials *credentials, const char *text) {
    if (!credentials->secret)
        return false;
    const char *colon = strchr(credentials->secret, ':');
    return has_part_of(text, colon ? colon + 1 : credentials->secret) ||
           has_part_of(text, credentials->secret) ||
           has_part_of(text, strchr(credentials->header, ' ') + 1);
}

void credentials_free(struct credentials *credentials) {
    free(credentials->secret);
    free(credentials->header);
    *credentials = (struct credentials){0};
}
