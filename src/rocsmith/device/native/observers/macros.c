// comgr's cache is keyed by the preprocessed source, which still defines each -D macro in case a
// pragma expands it. MIOpen gives every kernel its data type that way, so a kernel that ignores the
// type is compiled again for each. With drops_unused_macros set, a -D that nothing can
// expand any more is taken out of that file, after the preprocessor has run with all of them.
#include "../preload/preload.h"

#include <ctype.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char COMMAND_LINE[] = "\n# 1 \"<command line>\" 1\n";
static const char DEFINE[] = "#define ", PRAGMA[] = "#pragma ";

static size_t word_length(const char *at) {
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        ++length;
    return length;
}

static int compare_words(const void *one, const void *other) {
    const size_t length = word_length(one), other_length = word_length(other);
    return length == other_length ? memcmp(one, other, length) : length < other_length ? -1 : 1;
}

static void keep(void *word) {}

// Such a macro could paste together the name of any other.
static bool a_pragma_names_a_macro(const char *text) {
    void *macros = NULL;
    for (const char *at = text; (at = strstr(at, DEFINE));)
        if (!tsearch(at += strlen(DEFINE), &macros, compare_words))
            abort();
    bool named = false;
    for (const char *at = text; !named && (at = strstr(at, PRAGMA));)
        for (; *at && *at != '\n'; at += word_length(at) ?: 1)
            named |= tfind(at, &macros, compare_words) != NULL;
    tdestroy(macros, keep);
    return named;
}

static bool named_elsewhere(const char *text, const char *end, const char *name) {
    const size_t length = word_length(name);
    for (const char *at = text; (at = memmem(at, end - at, name, length)); ++at)
        if (at != name && word_length(at) == length && (at == text || !word_length(at - 1)))
            return true;
    return false;
}

// Each line stays, empty, so that the others keep their numbers.
static void write_without_unused(FILE *file, const char *text, const char *end, const char *line) {
    fwrite(text, 1, line - text, file);
    for (const char *next; strncmp(line, DEFINE, strlen(DEFINE)) == 0; line = next) {
        next = strchrnul(line, '\n');
        if (named_elsewhere(text, end, line + strlen(DEFINE)))
            fwrite(line, 1, next - line, file);
        fputc('\n', file);
        next += next < end;
    }
    fwrite(line, 1, end - line, file);
}

static void drop_unused_macros(const char *path) {
    char *text = NULL;
    size_t room;
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    const ssize_t size = getdelim(&text, &room, '\0', file);
    // A NUL would hide the rest of the file.
    const char *options = size > 0 && text[size - 1] ? strstr(text, COMMAND_LINE) : NULL;
    if (options && !a_pragma_names_a_macro(text) && (file = freopen(path, "w", file)))
        write_without_unused(file, text, text + size, options + strlen(COMMAND_LINE));
    if (!file || ferror(file) || fclose(file)) {
        perror(path);
        abort();
    }
    free(text);
}

// clang gives an output its name once it is whole.
EXPORT int rename(const char *from, const char *to) {
    const char *ending = strrchr(to, '.');
    if (ending && strcmp(ending, ".hipi") == 0 && settings()->drops_unused_macros)
        drop_unused_macros(from);
    return NEXT(rename)(from, to);
}
