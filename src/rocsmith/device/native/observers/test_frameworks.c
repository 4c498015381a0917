// Making GoogleTest, CTest and pytest write a journal and JUnit XML, with no option from the user
// and whatever the environment has. Unlike other observers, these change what the program sees.
#include "observers.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

// fopen turns these two into the files of the process's own journal.
#define OWN_LOG TESTS "/own.log"
#define OWN_XML TESTS "/own.xml"
#define PLACE_VARIABLE "ROCSMITH_PLACE"
#define PYTEST_PLUGIN "rocsmith_journal"

static bool was_asked_for_stream, is_gtest, is_ctest;
static char *users_xml;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

char *variable_for_tests(const char *name, char *value) {
    static char python_path[1 << 17];
    if (strcmp(name, "PYTHONPATH") == 0) {
        const int length = snprintf(python_path, sizeof python_path, "%s%s" TESTS "/python",
                                    value ?: "", value && *value ? ":" : "");
        return length < (int)sizeof python_path ? python_path : value;
    }
    if (strcmp(name, "GTEST_STREAM_RESULT_TO") == 0) {
        was_asked_for_stream = true;
        return "127.0.0.1:0";
    }
    if (strcmp(name, "GTEST_OUTPUT") == 0 && !(value && *value) && !getenv("XML_OUTPUT_FILE"))
        return "xml:" OWN_XML;
    return value;
}

const char *file_for_tests(const char *path, const char *mode, char moved[JOURNAL_PATH]) {
    if (!path || !settings()->follows_tests)
        return path;
    // CTest adds a suffix to each name, and would rename the file at its end.
    if (starts_with(path, OWN_LOG) || starts_with(path, OWN_XML))
        return has_own_journal() ? journal_file(starts_with(path, OWN_LOG) ? "log" : "xml", moved)
                                 : "/dev/null";
    if (is_gtest && *mode == 'w' && strcmp(strrchr(path, '.') ?: "", ".xml") == 0)
        free(__atomic_exchange_n(&users_xml, strdup(path), __ATOMIC_ACQ_REL));
    return path;
}

// GoogleTest

// Its stream of events goes to the journal, and no connection is made. No server can have port 0.
EXPORT int connect(int socket, __CONST_SOCKADDR_ARG to, socklen_t size) {
    const struct sockaddr_in *address = to.__sockaddr_in__;
    if (!was_asked_for_stream || size != sizeof *address || address->sin_family != AF_INET ||
        address->sin_port || address->sin_addr.s_addr != htonl(INADDR_LOOPBACK))
        return NEXT(connect)(socket, to, size);
    rocsmith_start_journal("gtest");
    is_gtest = true;
    const int journal = open_journal_file("log");
    const int result = dup3(journal, socket, O_CLOEXEC);
    close(journal);
    return result < 0 ? -1 : 0;
}

// It writes only one XML file. If the user has named that, it may be gone after the run.
__attribute__((destructor)) static void keep_users_xml(void) {
    char path[JOURNAL_PATH];
    if (!users_xml || !has_own_journal() || access(journal_file("xml", path), F_OK) == 0)
        return;
    const int source = openat(AT_FDCWD, users_xml, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const int copy = source < 0 ? -1 : openat(AT_FDCWD, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    while (copy >= 0 && sendfile(copy, source, NULL, INT_MAX) > 0)
        continue;
}

// CTest

static bool has_option(char **words, const char *start) {
    for (char **word = words + 1; *word; ++word)
        if (starts_with(*word, start))
            return true;
    return false;
}

static bool runs_tests(char **words) {
    static const char *const OTHER_MODES[] = {"-N",
                                              "--show-only",
                                              "--print-labels",
                                              "--list-presets",
                                              "--help",
                                              "-h",
                                              "--version",
                                              "--launch",
                                              "--instrument",
                                              "--collect-instrumentation",
                                              "--wait-and-collect",
                                              "--start-instrumentation",
                                              "--build-and-test",
                                              "-S",
                                              "--script"};
    for (size_t i = 0; i < sizeof OTHER_MODES / sizeof *OTHER_MODES; ++i)
        if (has_option(words, OTHER_MODES[i]))
            return false;
    return true;
}

// Tests may run side by side, so a child belongs to the one that had started last when it was
// made. libuv makes it with fork or with posix_spawn, depending on its version.
static char place_at_fork[PLACE_LINE];

static void note_place(void) { name_place(place_at_fork); }

static void keep_place(void) { move_to(place_at_fork); }

EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const words[],
                       char *const variables[]) {
    if (!is_ctest || !variables)
        return NEXT(posix_spawn)(child, path, actions, attributes, words, variables);
    size_t count = 0;
    while (variables[count])
        ++count;
    char place[sizeof PLACE_VARIABLE + PLACE_LINE] = PLACE_VARIABLE "=";
    name_place(place + sizeof PLACE_VARIABLE);
    char *more[count + 2];
    more[0] = place;
    memcpy(more + 1, variables, (count + 1) * sizeof *variables);
    return NEXT(posix_spawn)(child, path, actions, attributes, words, more);
}

static void take_place(void) {
    const char *place = getenv(PLACE_VARIABLE);
    if (place) {
        move_to(place);
        unsetenv(PLACE_VARIABLE);
    }
}

// CTest has no variables for its outputs, so it starts again with options. The user's come later,
// and so win. A preset's would not, and may name an XML file.
static void start_ctest(int count, char **words) {
    if (count > 2 && strcmp(words[2], OWN_LOG) == 0) {
        rocsmith_start_journal("ctest");
        is_ctest = true;
        pthread_atfork(note_place, NULL, keep_place);
    } else if (runs_tests(words)) {
        char *more[count + 5], **next = more;
        *next++ = words[0];
        *next++ = "--output-log";
        *next++ = OWN_LOG;
        if (!has_option(words, "--preset")) {
            *next++ = "--output-junit";
            *next++ = OWN_XML;
        }
        memcpy(next, words + 1, count * sizeof *words);
        char *program = realpath("/proc/self/exe", NULL);
        if (program && strcmp(basename(program), "ctest") == 0)
            execv(program, more);
        free(program);
    }
}

// pytest

// pytest finds the plugin on PYTHONPATH by its entry point, unless that is switched off.
static void name_plugin(void) {
    const char *named = getenv("PYTEST_PLUGINS") ?: "";
    char *plugins;
    if (!strstr(named, PYTEST_PLUGIN) &&
        asprintf(&plugins, "%s%s" PYTEST_PLUGIN, named, *named ? "," : "") > 0) {
        setenv("PYTEST_PLUGINS", plugins, true);
        free(plugins);
    }
}

__attribute__((constructor)) static void prepare_framework(int count, char **words) {
    if (!settings()->follows_tests || count < 1)
        return;
    const int error = errno;
    take_place();
    if (strcmp(basename(words[0]), "ctest") == 0)
        start_ctest(count, words);
    else if (getenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD") && !has_option(words, "-I"))
        name_plugin();
    errno = error;
}
