// Which test is running. Each process of GoogleTest, CTest or pytest writes a journal as it goes,
// and a place in a journal is its size at that moment. journals.py reads these files in TESTS:
//
//     NAME.json  who writes the journal, and from which place in another it was started
//     NAME.log   the journal
//     NAME.xml   the framework's JUnit XML, if it came to its end
//     PID        a link whose text is NAME, or NAME@OFFSET, by which descendants find their place
#include "preload.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 64, LIVE = -1 };

static char followed[JOURNAL_NAME];
static int64_t fixed_offset = LIVE;
static bool has_looked, is_own;

static void look_again(void) { has_looked = is_own = false; }

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(NULL, NULL, look_again);
}

static pid_t parent_of(pid_t process) {
    char path[32], status[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    const int file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    syscall(SYS_read, file, status, sizeof status - 1);
    syscall(SYS_close, file);
    const char *name_end = strrchr(status, ')');
    return name_end ? parse_number(name_end + strlen(") S "), NULL) : 0;
}

static void find_journal(void) {
    char path[JOURNAL_PATH], link[JOURNAL_NAME] = "";
    pid_t process = getpid();
    for (int i = 0; i < MOST_ANCESTORS && process > 1; ++i, process = parent_of(process)) {
        snprintf(path, sizeof path, TESTS "/%d", process);
        if (readlink(path, link, sizeof link - 1) > 0)
            break;
    }
    char *mark = strchr(link, '@');
    fixed_offset = mark ? (int64_t)parse_number(mark + 1, NULL) : LIVE;
    if (mark)
        *mark = '\0';
    memcpy(followed, link, sizeof link);
    STORE(&has_looked, true);
}

const char *journal_file(const char *ending, char path[JOURNAL_PATH]) {
    snprintf(path, JOURNAL_PATH, TESTS "/%s.%s", followed, ending);
    return path;
}

uint64_t place_in_journal(void) {
    if (!settings()->follows_tests)
        return 0;
    if (!LOAD(&has_looked))
        find_journal();
    if (fixed_offset != LIVE)
        return fixed_offset;
    char path[JOURNAL_PATH];
    struct stat status;
    return *followed && stat(journal_file("log", path), &status) == 0 ? status.st_size : 0;
}

int describe_place(uint64_t offset, char line[PLACE_LINE]) {
    return snprintf(line, PLACE_LINE,
                    "{\"event\":\"place\",\"journal\":\"%s\",\"offset\":%" PRIu64 "}\n", followed,
                    offset);
}

void name_place(char name[PLACE_LINE]) {
    const uint64_t offset = place_in_journal();
    snprintf(name, PLACE_LINE, "%s@%" PRIu64, followed, offset);
}

void move_to(const char *place) {
    char path[JOURNAL_PATH];
    snprintf(path, sizeof path, TESTS "/%d", getpid());
    unlink(path);
    if (symlink(place, path))
        cannot_write(path);
    STORE(&has_looked, is_own);
}

static void add_file(Event *event, const char *key, const char *path) {
    char *text = NULL;
    size_t room = 0, size = 0;
    const int file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    for (ssize_t more = 0; more >= 0 && size == room; size += more > 0 ? more : 0) {
        text = allocated(realloc(text, room += 4096));
        more = read(file, text + size, room - size);
    }
    close(file);
    event_bytes(event, key, text, size);
    free(text);
}

static void add_path(Event *event, const char *key, const char *link) {
    char *path = realpath(link, NULL);
    event_text(event, key, path ?: "");
    free(path);
}

int open_journal_file(const char *ending) {
    char path[JOURNAL_PATH];
    const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC;
    const int file = syscall(SYS_openat, AT_FDCWD, journal_file(ending, path), flags, 0644);
    if (file < 0 || fchmod(file, 0644))
        cannot_write(path);
    return file;
}

const char *rocsmith_start_journal(const char *framework) {
    Event header = event_begin("journal");
    event_text(&header, "framework", framework);
    event_number(&header, "offset", place_in_journal());
    event_text(&header, "parent", followed);
    add_path(&header, "program", "/proc/self/exe");
    add_path(&header, "folder", "/proc/self/cwd");
    add_file(&header, "arguments", "/proc/self/cmdline");
    add_file(&header, "environment", "/proc/self/environ");
    snprintf(followed, sizeof followed, "%020" PRIu64 "-%d", nanoseconds(), getpid());
    fixed_offset = LIVE;
    is_own = has_looked = true;
    close(open_journal_file("log"));
    const int file = open_journal_file("json");
    if (dprintf(file, "%.*s}\n", (int)header.length, header.text) < 0 || close(file))
        cannot_write(TESTS);
    free(header.text);
    move_to(followed);
    return followed;
}

bool has_own_journal(void) { return is_own; }
